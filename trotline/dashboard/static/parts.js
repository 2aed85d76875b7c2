// The pieces that several views share.

import { query } from "./api.js";
import { h } from "./dom.js";

export const address = (view, values = {}) => `#/${view}?${query(values)}`.replace(/\?$/, "");

export const badge = (word) => h(`span.badge.is-${word}`, word);

export const heading = (title, ...tools) => h("div.heading", h("h1", title), h("div.tools", tools));

export const empty = (...words) => h("p.empty", words);

/** For our own sentences, which mark commands with backticks. */
export const prose = (text) => text.split("`").map((piece, at) => (at % 2 ? h("code", piece) : piece));

export const lines = (texts) => h("ul.lines", texts.map((text) => h("li", prose(text))));

export const outside = (url, text) =>
  /^https?:\/\//.test(url) ? h("a.url", { href: url, target: "_blank", rel: "noreferrer" }, text) : text;

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export const submits = (act) => (event) => {
  event.preventDefault();
  act(Object.fromEntries(new FormData(event.currentTarget, event.submitter)), event.currentTarget);
};

/** A heading that starts with # is of a column of numbers. */
export function table(headings, rows) {
  const cells = headings.map((name) => h(name[0] === "#" ? "th.number" : "th", { scope: "col" }, name.replace("#", "")));
  for (const row of rows) [...row.children].forEach((cell, at) => (cell.dataset.label = cells[at].textContent));
  return h("div.card.flush", h("table", h("thead", h("tr", cells)), h("tbody", rows)));
}

/** A list that sets one value of the address. `options` are pairs of value and label. */
export function choice(page, name, label, options, chosen = page.values[name] ?? "") {
  const onchange = (event) => page.go({ page: "", before: "", [name]: event.target.value });
  const each = ([value, text]) => h("option", { key: `${value} ${value === chosen}`, value, selected: value === chosen }, text);
  return h("select", { key: name, "aria-label": label, onchange }, options.map(each));
}

export function search(page, label) {
  const oninput = (event) => {
    const words = event.target.value;
    if (!event.isComposing) setTimeout(() => event.target.value === words && page.go({ page: "", before: "", words }), 250);
  };
  const input = h("input", { type: "search", "aria-label": label, placeholder: label, value: page.values.words, oninput });
  input.addEventListener("compositionend", oninput);
  return input;
}

export const chosenCrawl = ({ cluster, values }) =>
  cluster.crawls.find((each) => each.id === values.crawl) ?? cluster.crawls[0];

export const crawlChoice = (page) =>
  choice(page, "crawl", "Crawl", page.cluster.crawls.map((each) => [each.id, each.name]), chosenCrawl(page).id);

export const noCrawl = (title) => [heading(title), empty("No crawl yet. ", h("a", { href: address("crawls") }, "Start one"), ".")];

/** The buttons that pause, resume and stop a crawl or a site. */
export function orders(page, target, name, { isHeld, canStop }) {
  const button = (key, label, sure) => {
    const onclick = () => (!sure || confirm(sure)) && page.change("order", { ...target, action: label.toLowerCase() });
    return h("button", { key, "aria-label": `${label} ${name}`, onclick }, label);
  };
  const sure = target.site ? `Stop ${name}? Its queued URLs are skipped, in every crawl.` : `Stop the crawl ${name}?`;
  return h("div.tools", button("hold", isHeld ? "Resume" : "Pause"), canStop && button("stop", "Stop", sure));
}
