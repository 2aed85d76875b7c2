// The view that starts crawls, and shows the status of each.

import { Badge, Empty, Heading, Loaded, Sentences, Time } from "../components/basics.js";
import { Pager, SearchBox } from "../components/controls.js";
import { CrawlButtons, PageMeter, RefreshButton, linkTo } from "../components/crawl-table.js";
import { html } from "../html.js";
import { t } from "../language/translate.js";
import { useQuery } from "../state/query.js";
import { OptionList, StartForm } from "./start-form.js";

function Column({ title, lines }) {
  if (lines.length === 0) return null;
  return html`<div><h3>${title}</h3><${Sentences} lines=${lines} /></div>`;
}

function CrawlCard({ crawl, settings }) {
  const link = (view, text) => linkTo(view, crawl, text);
  const comesBack = crawl.run > 1 || crawl.options.revisit;
  return html`
    <article class="card">
      <div class="heading">
        <div class="tools">
          <h2>${crawl.name} <${Badge} name=${crawl.state} /></h2>
          ${crawl.is_replaced && html`<${Badge} name="superseded" />`}
          <${Time} at=${crawl.created_at} />
        </div>
        <${CrawlButtons} crawl=${crawl} /><${RefreshButton} crawl=${crawl} />
      </div>
      ${settings && html`<${OptionList} settings=${settings} options=${crawl.options} />`}
      <${PageMeter} crawl=${crawl} />
      <${Sentences} lines=${crawl.summary} />
      <div class="columns">
        <${Column} title=${t("Waiting for")} lines=${crawl.waits} />
        <${Column} title=${t("Lately")} lines=${crawl.notes} />
      </div>
      <div class="tools">
        ${link("records", t("Records"))}${link("queue", t("Queue"))}
        ${crawl.failed + crawl.skipped > 0 && link("failures", t("Failures"))}
        ${comesBack && link("changes", t("Changes"))}
        ${link("labels", t("Label pages"))}${link("draft", t("Draft a schema"))}
      </div>
    </article>
  `;
}

export function Crawls({ params, cluster }) {
  const settings = useQuery("options");
  const crawls = useQuery("crawls", { words: params.words, page: params.page }, { poll: true });

  function drawCrawls(data) {
    if (data.matching === 0) return params.words && html`<${Empty}>${t("No crawl matches.")}<//>`;
    const card = (crawl) => html`<${CrawlCard} key=${crawl.id} crawl=${crawl} settings=${settings.data} />`;
    return html`
      ${data.rows.map(card)}
      <${Pager} paging=${data} total=${t("{count} crawl(s)", { count: data.matching })} />
    `;
  }

  return html`
    <${Heading} title=${t("Crawls")}><${SearchBox} label=${t("Find a crawl")} value=${params.words} /><//>
    <${Loaded} query=${settings}>
      ${(data) => html`<${StartForm} settings=${data} crawls=${cluster.crawls} />`}
    <//>
    <${Loaded} query=${crawls}>${drawCrawls}<//>
  `;
}
