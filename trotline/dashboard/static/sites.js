// Every site's pace. The server filters, sorts and pages, so their number does not matter here.

import { get } from "./api.js";
import { paceChart } from "./charts.js";
import { h } from "./dom.js";
import { counted, duration, number } from "./format.js";
import { badge, choice, empty, heading, orders, search, table } from "./parts.js";

const KINDS = ["busy", "paused", "stopped", "blocked", "fast", "normal", "slow", "cool-down"];
const SORTS = [
  ["", "Most troubled first"],
  ["interval", "Slowest first"],
  ["refusals", "Most refusals first"],
  ["requests", "Most requests first"],
  ["site", "By name"],
];

function row(page, { site, state, gear, interval, remark, refusals, requests, shifts }) {
  const isHeld = state === "paused" || state === "stopped";
  return h(
    "tr",
    { key: site },
    h("td.main", site, remark && h("small", remark)),
    h("td", badge(state)),
    h("td", badge(gear)),
    h("td.number", duration(interval)),
    h("td", paceChart(shifts, page.cluster.now)),
    h("td.number", number(refusals)),
    h("td.number", number(requests)),
    h("td.actions", orders(page, { site }, site, { isHeld, canStop: state !== "stopped" })),
  );
}

function pager(page, { matching, page: at, page_rows: size }) {
  const turn = (label, to) => h("button", { disabled: to < 0 || to * size >= matching, onclick: () => page.go({ page: to }) }, label);
  const range = `${number(at * size + 1)} to ${number(Math.min((at + 1) * size, matching))} of `;
  const isLong = matching > size;
  return h("div.tools.pager", h("span.dim", isLong && range, counted(matching, "site")), isLong && [turn("Previous", at - 1), turn("Next", at + 1)]);
}

export default {
  title: "Sites",
  load: ({ values: { words, only, sort, page } }) => get("sites", { words, only, sort, page }),
  draw(page, sites) {
    const headings = ["Site", "State", "Gear", "#Interval", "Over time", "#Refusals", "#Requests", ""];
    return [
      heading(
        "Sites",
        search(page, "Find a site"),
        choice(page, "only", "Show", [["", "All sites"], ...KINDS.map((each) => [each, each])]),
        choice(page, "sort", "Order", SORTS),
      ),
      sites.matching
        ? [table(headings, sites.rows.map((each) => row(page, each))), pager(page, sites)]
        : empty(sites.all ? "No site matches." : "No site has been asked yet."),
    ];
  },
};
