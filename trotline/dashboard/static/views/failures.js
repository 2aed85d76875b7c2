// The view of the URLs that a crawl failed on or skipped, where they can be downloaded and tried again.

import { Badge, Banner, Empty, ExternalLink, Loaded, Sentence, ViewLink } from "../components/basics.js";
import { ActionButton, Pager, ParamSelect, SearchBox } from "../components/controls.js";
import { CrawlView } from "../components/crawl-choice.js";
import { DownloadButtons } from "../components/download.js";
import { Table } from "../components/table.js";
import { html } from "../html.js";
import { t, word } from "../language/translate.js";
import { useQuery } from "../state/query.js";

function address({ url, shown, found_on: foundOn }) {
  return html`
    <${ExternalLink} url=${url}>${shown}<//>
    ${foundOn && html`<small>${t("found on {url}", { url: foundOn })}</small>`}
  `;
}

function cause({ reason, reason_words: words, detail }) {
  // The detail of an HTTP error would only repeat its status.
  const hasDetail = detail && !reason.startsWith("http-");
  return html`
    <${Sentence} text=${words} />
    ${hasDetail && html`<small><${Sentence} text=${detail} /></small>`}
  `;
}

function RetryButton({ crawl, count }) {
  const body = { crawl: crawl.id, action: "retry" };
  const label = t("Retry {count} failed URL(s)", { count });
  return html`<${ActionButton} class="primary" route="again" body=${body}>${label}<//>`;
}

function FailureList({ crawl, params }) {
  const { only = "", words = "", page } = params;
  // Each load reads the whole topic, so it polls only while there can be news.
  const options = { watch: `${crawl.state} ${crawl.run}`, poll: crawl.state === "running" };
  const query = useQuery("failures", { crawl: crawl.id, only, words, page }, options);
  const why = ({ url }) => html`<${ViewLink} view="queue" params=${{ crawl: crawl.id, url }}>${t("Why")}<//>`;
  const columns = [
    { title: "URL", kind: "main link", cell: address },
    { title: t("State"), cell: ({ state }) => html`<${Badge} name=${state} />` },
    { title: t("Reason"), kind: "wide", cell: cause },
    { title: t("Tries"), kind: "number", cell: ({ tries }) => tries },
    { title: "", kind: "actions", cell: why },
  ];

  function draw(data) {
    const warning = data.warning && html`<${Banner}><${Sentence} text=${data.warning} /><//>`;
    if (data.failed + data.skipped === 0) {
      return html`${warning}<${Empty}>${t("No URL has failed or been skipped.")}<//>`;
    }
    const label = only || words.trim() ? t("Download this search:") : t("Download all failures:");
    return html`
      ${warning}
      <div class="heading">
        <${DownloadButtons} label=${label} body=${{ crawl: crawl.id, contents: "failures", only, words }} />
        ${data.failed > 0 && !crawl.is_replaced && html`<${RetryButton} crawl=${crawl} count=${data.failed} />`}
      </div>
      ${
        data.matching === 0
          ? html`<${Empty}>${t("No failure matches.")}<//>`
          : html`
            <${Table} columns=${columns} rows=${data.rows} keyOf=${({ id }) => id} />
            <${Pager} paging=${data} total=${t("{count} URL(s)", { count: data.matching })} />
          `
      }
    `;
  }
  return html`<${Loaded} query=${query}>${draw}<//>`;
}

export function Failures({ params, cluster }) {
  const states = [
    ["", t("Failed and skipped")],
    ...["failed", "skipped"].map((state) => [state, word(state)]),
  ];
  const tools = () => html`
    <${SearchBox} label=${t("Find words")} value=${params.words} />
    <${ParamSelect} name="only" label=${t("Show")} options=${states} value=${params.only} />
  `;
  return html`
    <${CrawlView} title=${t("Failures")} params=${params} cluster=${cluster} tools=${tools}>
      ${(crawl) => html`<${FailureList} crawl=${crawl} params=${params} />`}
    <//>
  `;
}
