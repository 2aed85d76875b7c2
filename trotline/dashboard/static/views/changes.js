// The view of what a refresh or a standing crawl has found, with a diff for each page that changed.

import { Badge, Banner, Diff, Empty, ExternalLink, Loaded, Time, ViewLink } from "../components/basics.js";
import { Pager, ParamSelect } from "../components/controls.js";
import { CrawlView } from "../components/crawl-choice.js";
import { RefreshButton, linkTo } from "../components/crawl-table.js";
import { NewerRecords } from "../components/record-list.js";
import { Table, Value } from "../components/table.js";
import { html, useLayoutEffect, useState } from "../html.js";
import { t, word } from "../language/translate.js";
import { setParams } from "../state/address.js";
import { useQuery } from "../state/query.js";

const KINDS = ["changed", "new", "gone"];
const ALL_RUNS = "all";

function fieldName({ item, field }) {
  return item ? t("item {item}, {field}", { item, field }) : word(field);
}

function Differences({ fields, items, diff }) {
  const rows = [...fields, ...items];
  if (rows.length === 0 && diff.length === 0) {
    return html`
      <p class="dim">${t("It changed outside the record's text, as in a link or a declared price.")}</p>
    `;
  }
  const columns = [
    { title: t("Field"), kind: "main", cell: fieldName },
    {
      title: t("Before"),
      kind: "wide",
      cell: ({ before }) => html`<span class="removed"><${Value} value=${before} /></span>`,
    },
    {
      title: t("After"),
      kind: "wide",
      cell: ({ after }) => html`<span class="added"><${Value} value=${after} /></span>`,
    },
  ];
  return html`
    ${rows.length > 0 && html`<div class="scrolls"><${Table} columns=${columns} rows=${rows} /></div>`}
    ${diff.length > 0 && html`<${Diff} lines=${diff} />`}
  `;
}

function ChangeCard({ crawl, row }) {
  const isChanged = row.change === "changed";
  const query = useQuery(isChanged ? "change" : null, {
    crawl: crawl.id,
    page_id: row.page,
    version: row.version,
  });
  return html`
    <article class="card">
      <div class="heading">
        <div class="main">
          <h3><${Badge} name=${row.change} /> ${row.title ?? t("(no title)")}</h3>
          <small><${ExternalLink} url=${row.url}>${row.shown}<//></small>
        </div>
        <div class="tools">
          <${ViewLink} view="records" params=${{ crawl: crawl.id, words: row.url }}>${t("Records")}<//>
          <${Time} at=${row.fetched_at} />
        </div>
      </div>
      ${isChanged && html`<${Loaded} query=${query}>${(change) => html`<${Differences} ...${change} />`}<//>`}
    </article>
  `;
}

/** A retry of failed URLs is a run too. Showing only that would hide what the refresh before it has found. */
function runOf(crawl, params) {
  const isLatestOfInterest = crawl.run === 1 || crawl.changes || crawl.options.revisit;
  return params.run ?? (isLatestOfInterest ? String(crawl.run) : ALL_RUNS);
}

function ChangeList({ crawl, search }) {
  // The list holds still while a person reads it, and offers any newer changes.
  const [seenRecords, setSeenRecords] = useState(crawl.records);
  const watch = `${crawl.state} ${crawl.run} ${seenRecords}`;
  const query = useQuery("changes", search, { watch, poll: (data) => data?.is_complete === false });
  const newerCount = crawl.state === "finished" ? 0 : crawl.records - seenRecords;

  function draw(data) {
    if (!data.is_complete) {
      const read = { count: data.counts.new + data.counts.changed + data.counts.gone };
      return html`<p class="empty" aria-busy="true">${t("Reading the crawl's records: {count} so far.", read)}</p>`;
    }
    const total = t("{count} change(s)", { count: data.matching });
    const cards = data.rows.map(
      (row) => html`<${ChangeCard} key="${row.page} ${row.version}" crawl=${crawl} row=${row} />`,
    );
    return html`
      <p><b>${t("{new} new, {changed} changed, {gone} gone", data.counts)}</b></p>
      ${data.matching === 0 && html`<${Empty}>${t("No such change was found.")}<//>`}
      ${cards}
      ${data.matching > 0 && html`<${Pager} paging=${data} total=${total} />`}
    `;
  }

  return html`
    <${NewerRecords} count=${newerCount} onShow=${() => setSeenRecords(crawl.records)} />
    <${Loaded} query=${query}>${draw}<//>
  `;
}

/** Says what the list may lack, so that "no change" is not read into pages that were never compared. */
function Caveats({ crawl, run }) {
  if (run !== ALL_RUNS && Number(run) < crawl.run) {
    const showLatest = () => setParams({ run: crawl.run, page: "" });
    const button = html`<button onClick=${showLatest}>${t("Show run {run}", { run: crawl.run })}</button>`;
    return html`<${Banner} tone="news" button=${button}>${t("The crawl has a later run.")}<//>`;
  }
  const isFirstVisit = crawl.run === 1 && !crawl.options.revisit;
  const isFinished = crawl.state === "finished";
  const isUnderWay = !isFinished && !crawl.options.revisit;
  const firstVisit = t(
    "In a crawl's first run, every page is new. Refresh it to find what has changed since.",
  );
  const failed = t("{count} URL(s) failed, so any change there is not known.", { count: crawl.failed });
  const left = t("The run ended before it reached {count} URL(s).", { count: crawl.queued });
  const link = linkTo("failures", crawl, t("See the failures"));
  return html`
    ${isUnderWay && html`<${Banner} tone="news">${t("This run has not finished, so it may find more.")}<//>`}
    ${crawl.failed > 0 && html`<${Banner}>${failed} ${link}<//>`}
    ${isFinished && crawl.queued > 0 && html`<${Banner}>${left}<//>`}
    ${isFirstVisit && html`<p class="dim">${firstVisit}</p>`}
  `;
}

function RunChanges({ crawl, params }) {
  const run = runOf(crawl, params);
  // The run goes into the address, so that a list which is being read stays when the next run starts.
  useLayoutEffect(() => {
    if (!params.run) setParams({ run });
  }, [params.run]);
  const search = { crawl: crawl.id, run: run === ALL_RUNS ? "" : run, only: params.only, page: params.page };
  return html`
    <${Caveats} crawl=${crawl} run=${run} />
    <${ChangeList} key=${JSON.stringify(search)} crawl=${crawl} search=${search} />
  `;
}

export function Changes({ params, cluster }) {
  function tools(crawl) {
    const numbers = Array.from({ length: crawl.run }, (_, index) => crawl.run - index);
    const runs = [...numbers.map((run) => [String(run), t("Run {run}", { run })]), [ALL_RUNS, t("All runs")]];
    const kinds = [["", t("All changes")], ...KINDS.map((kind) => [kind, word(kind)])];
    return html`
      <${RefreshButton} crawl=${crawl} />
      <${ParamSelect} name="only" label=${t("Show")} options=${kinds} value=${params.only} />
      <${ParamSelect} name="run" label=${t("Run")} options=${runs} value=${runOf(crawl, params)} />
    `;
  }
  return html`
    <${CrawlView} title=${t("Changes")} params=${params} cluster=${cluster} tools=${tools}>
      ${(crawl) => html`<${RunChanges} crawl=${crawl} params=${params} />`}
    <//>
  `;
}
