// Flow, politeness and quality, over time.

import { get } from "./api.js";
import { chart, paceChart } from "./charts.js";
import { crawlTable } from "./crawls.js";
import { h } from "./dom.js";
import { duration } from "./format.js";
import { address, badge, choice, empty, heading } from "./parts.js";

const SPANS = [["", "Last 10 minutes"], ["3600", "Last hour"], ["21600", "Last 6 hours"], ["86400", "Last day"]];
const SHOWN_CRAWLS = 3;
const SHOWN_SITES = 5;
const ownColours = (...names) => names.map((name) => ({ name, colour: name }));
const section = (title, ...charts) => h("section", { key: title }, h("h2", title), h("div.charts", charts));

function paces(rows, now) {
  const row = ({ site, gear, interval, shifts }) =>
    h(
      "li",
      { key: site },
      h("a", { href: address("sites", { words: site }), title: site }, site),
      paceChart(shifts, now),
      h("span.number", duration(interval)),
      badge(gear),
    );
  const list = rows.length ? h("ul.paces", rows.slice(0, SHOWN_SITES).map(row)) : h("p.blank", "Nothing yet");
  return h("figure.card", h("figcaption", "Intervals, most troubled sites first"), list);
}

export default {
  title: "Overview",
  load: ({ values }) => Promise.all([get("series", { seconds: values.seconds }), get("sites")]),
  draw(page, [{ points, fields }, sites]) {
    const { crawls, now } = page.cluster;
    const plot = (title, lines, options) => chart(page, title, points, lines, options);
    const start = h("a", { href: address("crawls") }, "Start one");
    return [
      heading("Overview", choice(page, "seconds", "Time shown", SPANS)),
      crawls.length ? crawlTable(page, crawls.slice(0, SHOWN_CRAWLS)) : empty("No crawl yet. ", start, "."),
      section(
        "Flow",
        plot("Pages a second", [{ name: "pages", label: "read", colour: 0 }, { name: "failed", colour: "junk" }]),
        plot("Queue", [{ name: "queued", label: "URLs", colour: 0 }], { least: 10 }),
        plot("Lag", [{ name: "lag", label: "messages", colour: 1 }], { least: 10 }),
      ),
      section(
        "Politeness",
        plot("Busy sites, by gear", ownColours("fast", "normal", "slow", "cool-down"), { stacked: true, least: 2 }),
        plot("Refusals a minute", [{ name: "refusals", colour: "cool-down" }]),
        paces(sites.rows, now),
      ),
      section(
        "Quality",
        plot("Class mix", ownColours("content", "nav-shell", "junk"), { stacked: true, shares: true }),
        plot("Share of relevant pages", [{ name: "relevant", colour: "content" }], {
          shares: true,
          otherwise: "For crawls with a topic",
        }),
        plot("Schema fill rates, lowest fields", fields.map((name, colour) => ({ name, colour })), {
          shares: true,
          otherwise: "For pages with an approved schema",
        }),
      ),
    ];
  },
};
