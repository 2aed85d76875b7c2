// The view of every site's pace. The server filters, sorts and pages them, so there may be any number.

import { Badge, Empty, GEARS, Heading, Loaded, Sentence } from "../components/basics.js";
import { IntervalChart } from "../components/charts.js";
import { CommandButtons, Pager, ParamSelect, SearchBox } from "../components/controls.js";
import { Table } from "../components/table.js";
import { duration, number } from "../format.js";
import { html } from "../html.js";
import { t, word } from "../language/translate.js";
import { useQuery } from "../state/query.js";

const STATES = ["busy", "paused", "stopped", "blocked"];

function siteName({ site, remark }) {
  return html`${site}${remark && html`<small><${Sentence} text=${remark} /></small>`}`;
}

function siteButtons({ site, state }) {
  const canResume = state === "paused" || state === "stopped";
  return html`
    <${CommandButtons}
      target=${{ site }}
      name=${site}
      canResume=${canResume}
      canStop=${state !== "stopped"}
    />
  `;
}

function SiteTable({ sites, now }) {
  if (sites.matching === 0) {
    return html`<${Empty}>${sites.all > 0 ? t("No site matches.") : t("No site has been asked yet.")}<//>`;
  }
  const columns = [
    { title: t("Site"), kind: "main", cell: siteName },
    { title: t("State"), cell: ({ state }) => html`<${Badge} name=${state} />` },
    { title: t("Gear"), cell: ({ gear }) => html`<${Badge} name=${gear} />` },
    { title: t("Interval"), kind: "number", cell: ({ interval }) => duration(interval) },
    { title: t("Over time"), cell: ({ shifts }) => html`<${IntervalChart} history=${shifts} now=${now} />` },
    { title: t("Refusals"), kind: "number", cell: ({ refusals }) => number(refusals) },
    { title: t("Requests"), kind: "number", cell: ({ requests }) => number(requests) },
    { title: "", kind: "actions", cell: siteButtons },
  ];
  return html`
    <${Table} columns=${columns} rows=${sites.rows} keyOf=${({ site }) => site} />
    <${Pager} paging=${sites} total=${t("{count} site(s)", { count: sites.matching })} />
  `;
}

export function Sites({ params, cluster }) {
  const { words, only, sort, page } = params;
  const query = useQuery("sites", { words, only, sort, page }, { poll: true });
  const filters = [["", t("All sites")], ...[...STATES, ...GEARS].map((name) => [name, word(name)])];
  const orders = [
    ["", t("Most troubled first")],
    ["interval", t("Slowest first")],
    ["refusals", t("Most refusals first")],
    ["requests", t("Most requests first")],
    ["site", t("By name")],
  ];
  return html`
    <${Heading} title=${t("Sites")}>
      <${SearchBox} label=${t("Find a site or URL")} value=${words} />
      <${ParamSelect} name="only" label=${t("Show")} options=${filters} value=${only} />
      <${ParamSelect} name="sort" label=${t("Order")} options=${orders} value=${sort} />
    <//>
    <${Loaded} query=${query}>${(sites) => html`<${SiteTable} sites=${sites} now=${cluster.now} />`}<//>
  `;
}
