// A crawl's progress and buttons, as the overview and the list of crawls show them.

import { number, percent } from "../format.js";
import { html } from "../html.js";
import { t } from "../language/translate.js";
import { Badge, ViewLink } from "./basics.js";
import { ActionButton, CommandButtons } from "./controls.js";
import { Table } from "./table.js";

export function CrawlButtons({ crawl }) {
  if (crawl.state === "finished") return null;
  const target = { crawl: crawl.id };
  return html`
    <${CommandButtons} target=${target} name=${crawl.name} canResume=${crawl.state === "paused"} canStop />
  `;
}

export function RefreshButton({ crawl }) {
  if (crawl.state !== "finished" || crawl.options.revisit || crawl.is_replaced) return null;
  const question = t("Ask again for every page of {name}, to find what has changed?", { name: crawl.name });
  const body = { crawl: crawl.id, action: "refresh" };
  return html`<${ActionButton} route="again" body=${body} question=${question}>${t("Refresh the crawl")}<//>`;
}

/** Shows the number of pages, with a progress bar if the crawl has a limit. */
export function PageMeter({ crawl }) {
  // A crawl that a seed has reopened has a new budget.
  const pages = crawl.pages - crawl.pages_before;
  const limit = crawl.limit && crawl.limit - crawl.pages_before;
  if (!limit) return html`<div class="meter"><span>${number(pages)}</span></div>`;
  return html`
    <div class="meter">
      <span>${number(pages)} <span class="dim">${t("of {limit}", { limit })}</span></span>
      <progress value=${pages} max=${limit} aria-label=${t("Of the page limit")} />
    </div>
  `;
}

function relevantShare({ options, relevant, fetched }) {
  const hasTopic = options.about.length > 0 || options.like.length > 0 || options.describe;
  return hasTopic && fetched > 0 ? percent(relevant / fetched) : "–";
}

/** Links to a view of one crawl. */
export function linkTo(view, crawl, text) {
  return html`<${ViewLink} view=${view} params=${{ crawl: crawl.id }}>${text}<//>`;
}

export function CrawlTable({ crawls }) {
  const failed = (crawl) => (crawl.failed > 0 ? linkTo("failures", crawl, number(crawl.failed)) : "0");
  const columns = [
    { title: t("Crawl"), kind: "main", cell: (crawl) => linkTo("records", crawl, crawl.name) },
    { title: t("State"), cell: (crawl) => html`<${Badge} name=${crawl.state} />` },
    { title: t("Pages"), cell: (crawl) => html`<${PageMeter} crawl=${crawl} />` },
    { title: t("Records"), kind: "number", cell: (crawl) => number(crawl.records) },
    { title: t("Relevant"), kind: "number", cell: relevantShare },
    { title: t("Queued"), kind: "number", cell: (crawl) => number(crawl.queued) },
    { title: t("Failed"), kind: "number", cell: failed },
    { title: "", kind: "actions", cell: (crawl) => html`<${CrawlButtons} crawl=${crawl} />` },
  ];
  return html`<${Table} columns=${columns} rows=${crawls} keyOf=${(crawl) => crawl.id} />`;
}
