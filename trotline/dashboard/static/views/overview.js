// The first view: the latest crawls, and charts of flow, politeness and quality over time.

import { Badge, GEARS, Heading, Loaded, PAGE_CLASSES, ViewLink } from "../components/basics.js";
import { IntervalChart, TimeChart } from "../components/charts.js";
import { ParamSelect } from "../components/controls.js";
import { NoCrawlYet } from "../components/crawl-choice.js";
import { CrawlTable } from "../components/crawl-table.js";
import { duration } from "../format.js";
import { html } from "../html.js";
import { t, word } from "../language/translate.js";
import { useQuery } from "../state/query.js";

const MAX_CRAWLS = 3;
const MAX_SITES = 5;

/** Makes a series of each name, for the names that have a colour of their own in style.css. */
function seriesOf(names) {
  return names.map((name) => ({ name, label: word(name), colour: name }));
}

function LatestCrawls({ cluster }) {
  if (cluster.crawls.length === 0) return html`<${NoCrawlYet} />`;
  const count = cluster.crawl_count - MAX_CRAWLS;
  const unfinished = cluster.crawls.slice(MAX_CRAWLS).filter(({ state }) => state !== "finished").length;
  const more =
    unfinished > 0
      ? t("{count} more crawl(s), {unfinished} of them not finished", { count, unfinished })
      : t("{count} more crawl(s)", { count });
  return html`
    <${CrawlTable} crawls=${cluster.crawls.slice(0, MAX_CRAWLS)} />
    ${count > 0 && html`<div class="tools pager"><${ViewLink} view="crawls">${more}<//></div>`}
  `;
}

function Section({ title, children }) {
  return html`<section><h2>${title}</h2><div class="charts">${children}</div></section>`;
}

function Intervals({ now }) {
  const query = useQuery("sites", {}, { poll: true });
  function draw({ rows }) {
    if (rows.length === 0) return html`<p class="blank">${t("Nothing yet")}</p>`;
    const items = rows.slice(0, MAX_SITES).map(
      ({ site, gear, interval, shifts }) => html`
        <li key=${site}>
          <${ViewLink} view="sites" params=${{ words: site }} title=${site}>${site}<//>
          <${IntervalChart} history=${shifts} now=${now} />
          <span class="number">${duration(interval)}</span>
          <${Badge} name=${gear} />
        </li>
      `,
    );
    return html`<ul class="paces">${items}</ul>`;
  }
  return html`
    <figure class="card">
      <figcaption>${t("Intervals, most troubled sites first")}</figcaption>
      <${Loaded} query=${query}>${draw}<//>
    </figure>
  `;
}

function Charts({ points, fields, now }) {
  const pages = [
    { name: "pages", label: t("read"), colour: 0 },
    { name: "failed", label: word("failed"), colour: "junk" },
  ];
  const queued = [{ name: "queued", label: t("URLs"), colour: 0 }];
  const lag = [{ name: "lag", label: t("messages"), colour: 1 }];
  const refusals = [{ name: "refusals", label: t("refusals"), colour: "cool-down" }];
  const relevant = [{ name: "relevant", label: t("relevant"), colour: "content" }];
  const fillRates = fields.map((name, index) => ({ name, label: name, colour: index }));
  const share = (emptyText) => ({ isFraction: true, emptyText });
  const chart = (title, series, options) =>
    html`<${TimeChart} title=${title} points=${points} series=${series} ...${options} />`;

  return html`
    <${Section} title=${t("Flow")}>
      ${chart(t("Pages a second"), pages)}
      ${chart(t("Queue"), queued, { minTop: 10 })}
      ${chart(t("Lag"), lag, { minTop: 10 })}
    <//>
    <${Section} title=${t("Politeness")}>
      ${chart(t("Busy sites, by gear"), seriesOf(GEARS), { stacked: true, minTop: 2 })}
      ${chart(t("Refusals a minute"), refusals)}
      <${Intervals} now=${now} />
    <//>
    <${Section} title=${t("Quality")}>
      ${chart(t("Class mix"), seriesOf(PAGE_CLASSES), { stacked: true, isFraction: true })}
      ${chart(t("Share of relevant pages"), relevant, share(t("For crawls with a topic")))}
      ${chart(t("Schema fill rates, lowest fields"), fillRates, share(t("For pages with an approved schema")))}
    <//>
  `;
}

export function Overview({ params, cluster }) {
  const series = useQuery("series", { seconds: params.seconds }, { poll: true });
  const spans = [
    ["", t("Last 10 minutes")],
    ["3600", t("Last hour")],
    ["21600", t("Last 6 hours")],
    ["86400", t("Last day")],
  ];
  return html`
    <${Heading} title=${t("Overview")}>
      <${ParamSelect} name="seconds" label=${t("Time shown")} options=${spans} value=${params.seconds} />
    <//>
    <${LatestCrawls} cluster=${cluster} />
    <${Loaded} query=${series}>${(data) => html`<${Charts} ...${data} now=${cluster.now} />`}<//>
  `;
}
