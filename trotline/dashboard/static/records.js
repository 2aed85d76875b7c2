// A crawl's records, newest first.

import { get } from "./api.js";
import { h } from "./dom.js";
import { clock, counted, percent } from "./format.js";
import { address, badge, choice, chosenCrawl, crawlChoice, empty, heading, noCrawl, outside, search } from "./parts.js";

const CLASSES = [["", "All classes"], ...["content", "nav-shell", "junk"].map((each) => [each, each])];

function facts(record) {
  const given = {
    Class: `${record.junk_kind ?? record.page_class}, ${record.labelled_by ? `by a ${record.labelled_by}` : `${percent(record.confidence)} sure`}`,
    Relevance: record.relevance.toFixed(2),
    Depth: String(record.depth),
    Author: record.author,
    Published: record.published,
    Language: record.language,
    "Duplicate of": record.duplicate_of,
    Schema: record.schema && `${record.schema}, ${counted(record.item_count, "item")}`,
  };
  return h("dl", Object.entries(given).map(([name, value]) => value && h("div", h("dt", name), h("dd", value))));
}

function entry(record) {
  const { id, url, shown, title, language: lang, text, items } = record;
  return h(
    "details",
    { key: id },
    h("summary", h("span.main", h("span", { lang }, title ?? "(no title)"), h("small", shown)), badge(record.page_class), h("time.dim", clock(record.fetched_at))),
    facts(record),
    items.length > 0 && h("pre", { tabindex: 0 }, JSON.stringify(items, null, 2)),
    text && h("p.text", { lang, tabindex: 0 }, text),
    h("div.tools", outside(url, "Open the page"), h("a", { href: address("queue", { crawl: record.crawl_id, url }) }, "Why")),
  );
}

export default {
  title: "Records",
  still: true,
  load(page) {
    const [crawl, { only, words, before }] = [chosenCrawl(page)?.id, page.values];
    return crawl ? get("records", { crawl, only, words, before }) : null;
  },
  draw(page, data) {
    if (!data || !chosenCrawl(page)) return noCrawl("Records");
    const turn = (label, before) => h("button", { key: label, onclick: () => page.go({ before }).then(() => scrollTo(0, 0)) }, label);
    return [
      heading("Records", search(page, "Find words"), choice(page, "only", "Class", CLASSES), crawlChoice(page), turn("Newest", "")),
      data.records.length
        ? h("div.card.flush.records", data.records.map(entry))
        : empty(data.before ? "None among these records; older ones may match." : "No records here."),
      data.before && h("div.tools.pager", turn("Older", data.before)),
    ];
  },
};
