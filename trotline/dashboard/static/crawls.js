// Starts crawls, and shows how each stands.

import { h } from "./dom.js";
import { number, percent } from "./format.js";
import { address, badge, field, heading, lines, orders, submits, table } from "./parts.js";

const SCOPES = {
  host: "The seeds' hosts",
  prefix: "Under the seeds' paths",
  site: "The seeds' sites, with subdomains",
  seeds: "The seeds only",
  any: "Anywhere",
};
const terms = (text) => text.split(/[,，、]/).map((each) => each.trim()).filter(Boolean);

const steering = (page, { id, name, state }) =>
  state !== "finished" && orders(page, { crawl: id }, name, { isHeld: state === "paused", canStop: true });

function pages({ pages, limit }) {
  const bar = limit > 0 && h("progress", { value: pages, max: limit, "aria-label": "Of the page limit" });
  return [h("span", number(pages), limit > 0 && h("span.dim", ` of ${number(limit)}`)), bar];
}

function relevant({ options, relevant, fetched }) {
  return fetched && (options.about.length || options.like.length || options.describe) ? percent(relevant / fetched) : "–";
}

export function crawlTable(page, crawls) {
  const row = (crawl) =>
    h(
      "tr",
      { key: crawl.id },
      h("td.main", h("a", { href: address("records", { crawl: crawl.id }) }, crawl.name)),
      h("td", badge(crawl.state)),
      h("td", h("div.meter", pages(crawl))),
      [number(crawl.records), relevant(crawl), number(crawl.queued), number(crawl.failed)].map((each) => h("td.number", each)),
      h("td.actions", steering(page, crawl)),
    );
  return table(["Crawl", "State", "Pages", "#Records", "#Relevant", "#Queued", "#Failed", ""], crawls.map(row));
}

function startForm(page) {
  const onsubmit = submits(async ({ urls, name, about, avoid, scope, limit }, form) => {
    const given = { about: terms(about), avoid: terms(avoid), scope: scope === "host" ? "" : scope };
    const options = Object.fromEntries(Object.entries(given).filter(([, value]) => value.length));
    if (limit) options.max_pages = Number(limit);
    if (await page.change("start", { urls: urls.split("\n"), name, options })) form.reset();
  });
  const seeds = h("textarea", { name: "urls", rows: 2, required: true, spellcheck: "false", placeholder: "https://example.org/" });
  return h(
    "form.card.start",
    { onsubmit },
    field("Seed URLs, one a line", seeds),
    field("Name", h("input", { name: "name", placeholder: "default" })),
    field("About", h("input", { name: "about", placeholder: "batteries, 电池" })),
    field("Avoid", h("input", { name: "avoid" })),
    field("Scope", h("select", { name: "scope" }, Object.entries(SCOPES).map(([value, text]) => h("option", { value }, text)))),
    field("Page limit", h("input", { name: "limit", type: "number", min: 0, placeholder: "10000" })),
    h("button.primary", "Start the crawl"),
  );
}

function story(page, crawl) {
  const link = (view, text) => h("a", { href: address(view, { crawl: crawl.id }) }, text);
  const column = (title, texts) => texts.length > 0 && h("div", { key: title }, h("h3", title), lines(texts));
  return h(
    "article.card",
    { key: crawl.id },
    h("div.heading", h("h2", crawl.name, " ", badge(crawl.state)), steering(page, crawl)),
    h("div.meter", pages(crawl)),
    lines(crawl.summary),
    h("div.columns", column("Waiting for", crawl.waits), column("Lately", crawl.notes)),
    h("div.tools", link("queue", "Queue"), link("records", "Records"), link("labels", "Label pages")),
  );
}

export default {
  title: "Crawls",
  load: () => ({}),
  draw: (page) => [heading("Crawls"), startForm(page), page.cluster.crawls.map((crawl) => story(page, crawl))],
};
