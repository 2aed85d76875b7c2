// The view of the best queued URLs with the parts of their scores. It also tells what became of any URL.

import { Empty, ExternalLink, Loaded, Sentences, ViewLink } from "../components/basics.js";
import { CrawlView } from "../components/crawl-choice.js";
import { Table } from "../components/table.js";
import { fullLocalTime, timeZone } from "../format.js";
import { html, useLayoutEffect, useState } from "../html.js";
import { sentence, t } from "../language/translate.js";
import { setParams } from "../state/address.js";
import { useQuery } from "../state/query.js";

function Trace({ url, outcome, rows, notes }) {
  const steps = rows.map(
    ({ at, heading, text }) => html`
      <span class="dim">${at === null ? sentence(heading) : html`<time>${fullLocalTime(at)}</time>`}</span>
      <span>${sentence(text)}</span>
    `,
  );
  const hasTimes = rows.some(({ at }) => at !== null);
  return html`
    <div class="trace" aria-live="polite">
      <p><${ExternalLink} url=${url}>${url}<//></p>
      <p><b>${sentence(outcome)}</b></p>
      <div class="steps">${steps}</div>
      <${Sentences} lines=${notes} />
      ${hasTimes && html`<small>${t("Times are in {zone}", { zone: timeZone() })}</small>`}
    </div>
  `;
}

function Why({ crawl, url = "" }) {
  const [typed, setTyped] = useState(url);
  const [askCount, setAskCount] = useState(0);
  useLayoutEffect(() => setTyped(url), [url]);
  // A trace means searching the journal, so it is loaded only when the person asks.
  const query = useQuery(url ? "why" : null, { crawl: crawl.id, url }, { watch: askCount });

  function onSubmit(event) {
    event.preventDefault();
    setParams({ url: typed.trim() });
    setAskCount(askCount + 1);
  }
  const current = query.isOutdated ? { ...query, data: undefined } : query;
  return html`
    <section class="card">
      <form class="tools why" onSubmit=${onSubmit}>
        <input
          required
          aria-label="URL"
          placeholder=${t("Any URL: why was it fetched, or why not?")}
          value=${typed}
          onInput=${(event) => setTyped(event.target.value)}
        />
        <button class="primary">${t("Ask why")}</button>
      </form>
      ${url && html`<${Loaded} query=${current}>${(trace) => html`<${Trace} ...${trace} />`}<//>`}
    </section>
  `;
}

function QueuedUrls({ crawl, queued, urls }) {
  if (urls.length === 0) {
    const text = queued ? t("The workers have not listed their best URLs yet.") : t("Nothing is queued.");
    return html`<${Empty}>${text}<//>`;
  }
  const link = ({ anchor, url, shown }) =>
    html`${anchor}<small><${ExternalLink} url=${url}>${shown}<//></small>`;
  const why = ({ url }) => html`
    <${ViewLink} view="queue" params=${{ crawl: crawl.id, url }} onClick=${() => scrollTo(0, 0)}>
      ${t("Why")}
    <//>
  `;
  const columns = [
    { title: t("Link"), kind: "main link", cell: link },
    { title: t("Score"), kind: "number", cell: ({ score }) => html`<b>${score.toFixed(2)}</b>` },
    { title: t("Its parts"), kind: "dim wide", cell: ({ sum }) => sum },
    { title: "", kind: "actions", cell: why },
  ];
  const counts = { count: urls.length, queued: Math.max(queued, urls.length) };
  return html`
    <h2>${t("The best {count} of {queued} queued", counts)}</h2>
    <${Table} columns=${columns} rows=${urls} keyOf=${({ url }) => url} />
  `;
}

function Frontier({ crawl }) {
  const query = useQuery("frontier", { crawl: crawl.id }, { poll: true });
  const draw = (frontier) => html`
    ${frontier.terms.length > 0 && html`<div class="card"><${Sentences} lines=${frontier.terms} /></div>`}
    <${QueuedUrls} crawl=${crawl} ...${frontier} />
  `;
  return html`<${Loaded} query=${query}>${draw}<//>`;
}

export function Queue({ params, cluster }) {
  return html`
    <${CrawlView} title=${t("Queue")} params=${params} cluster=${cluster}>
      ${(crawl) => html`<${Why} crawl=${crawl} url=${params.url} /><${Frontier} crawl=${crawl} />`}
    <//>
  `;
}
