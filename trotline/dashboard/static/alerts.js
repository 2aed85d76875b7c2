// The last day's alerts, each with what to do.

import { get } from "./api.js";
import { h } from "./dom.js";
import { clock } from "./format.js";
import { address, badge, empty, heading, prose } from "./parts.js";

function entry({ id, grade, kind, site, crawl, at, message }, runbook) {
  const where = [site && h("a", { href: address("sites", { words: site }) }, site), crawl && h("span.dim", `crawl ${crawl}`)];
  return h(
    "article.card",
    { key: id },
    h("div.heading", h("div.tools", badge(grade), h("h3", kind), where), h("time.dim", clock(at))),
    h("p", prose(message)),
    h("p.dim", prose(runbook[kind])),
  );
}

export default {
  title: "Alerts",
  load: () => get("alerts"),
  draw: (page, { alerts, runbook }) => [
    heading("Alerts"),
    alerts.length ? alerts.map((each) => entry(each, runbook)) : empty("No alert in the last day."),
  ],
};
