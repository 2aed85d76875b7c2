// The view of the last day's alerts, each with what to do about it.

import {
  Badge,
  Empty,
  Heading,
  Loaded,
  Sentence,
  Time,
  ViewLink,
  withInlineCode,
} from "../components/basics.js";
import { ActionButton, Pager, StopButton } from "../components/controls.js";
import { html } from "../html.js";
import { sentence, t, word } from "../language/translate.js";
import { useQuery } from "../state/query.js";

/**
 * Returns the `advice` and the `tools` for a kind of alert that can be dealt with on this page. The others
 * have no entry, and get the advice of the server's runbook.
 */
function remedy({ kind, site, crawl, crawl_id: crawlId, run }) {
  const link = (view, text, params) =>
    html`<${ViewLink} view=${view} params=${{ crawl: crawlId, ...params }}>${text}<//>`;
  const stopSite = html`<${StopButton} target=${{ site }} name=${site} />`;
  const stopCrawl = html`<${StopButton} target=${{ crawl: crawlId }} name=${crawl} />`;
  const resumeSite = html`
    <${ActionButton} route="order" body=${{ site, action: "resume" }}>
      ${t("Resume {name}", { name: site })}
    <//>
  `;
  const failures = link("failures", t("See the failures"), { words: site });
  const remedies = {
    unreachable: {
      advice: t(
        "Usually nothing: a wide crawl meets dead hosts. If you need this one, see the cause, and retry.",
      ),
      tools: [failures],
    },
    "cool-down": {
      advice: t(
        "It recovers by itself. If it comes back, give the site a longer `delay` in the config file.",
      ),
      tools: [html`<${ViewLink} view="sites" params=${{ words: site }}>${t("See its pace")}<//>`],
    },
    parked: {
      advice: t("The crawl waits as the site asked. To finish without it, stop the site."),
      tools: [stopSite],
    },
    "long-wait": {
      advice: t(
        "Retry its URLs once that time has passed. A longer `--give-up` has the crawl do the waiting.",
      ),
      tools: [failures],
    },
    blocked: {
      advice: t("The site does not want crawlers. Ask its owner to admit `trotline`, or stop the site."),
      tools: [stopSite, failures],
    },
    "login-lost": {
      advice: t(
        "Restart the workers with a new login, and resume the site. If those pages are not for your login, stop it.",
      ),
      tools: [resumeSite, stopSite],
    },
    "schema-drift": {
      advice: t(
        "Check the repair and approve it, or draft the schema anew. `trotline reprocess` then gives the items that were missed.",
      ),
      tools: [
        html`<${ViewLink} view="proposals">${t("See the proposals")}<//>`,
        link("draft", t("Draft a schema")),
      ],
    },
    "browser-trouble": {
      advice: t(
        "Run `trotline doctor` on the workers' machines. Once they have a browser, retry the failed URLs.",
      ),
      tools: [link("failures", t("See the failures"))],
    },
    "rising-junk": {
      advice: t("Stop the site if it is junk, or approve thresholds. If the pages are good, label some."),
      tools: [link("records", t("See the junk"), { only: "junk" }), link("labels", t("Label pages"))],
    },
    changes: { advice: "", tools: [link("changes", t("See the changes"), { run })] },
    "page-limit": {
      advice: t("Stop the crawl, and start it again with a higher page limit."),
      tools: [stopCrawl],
    },
  };
  return remedies[kind];
}

function AlertCard({ alert, runbook }) {
  const { advice, tools } = remedy(alert) ?? { advice: sentence(runbook[alert.kind]) };
  const crawlName = t("crawl {name}", { name: alert.crawl });
  return html`
    <article class="card">
      <div class="heading">
        <div class="tools">
          <${Badge} name=${alert.grade} />
          <h3>${word(alert.kind)}</h3>
          ${alert.site && html`<${ViewLink} view="sites" params=${{ words: alert.site }}>${alert.site}<//>`}
          ${alert.crawl && html`<${ViewLink} view="crawls" params=${{ words: alert.crawl_id }}>${crawlName}<//>`}
        </div>
        <${Time} at=${alert.at} />
      </div>
      <p><${Sentence} text=${alert.message} /></p>
      ${advice && html`<p class="dim">${withInlineCode(advice)}</p>`}
      ${tools && html`<div class="tools">${tools}</div>`}
    </article>
  `;
}

export function Alerts({ params }) {
  const query = useQuery("alerts", { page: params.page }, { poll: true });
  function draw(data) {
    const count = data.matching;
    if (count === 0) return html`<${Empty}>${t("No alert in the last day.")}<//>`;
    const card = (alert) => html`<${AlertCard} key=${alert.id} alert=${alert} runbook=${data.runbook} />`;
    const total = data.may_lack_older
      ? t("the latest {count} alerts; the events topic has all", { count })
      : t("{count} alert(s)", { count });
    return html`
      ${data.alerts.map(card)}
      <${Pager} paging=${data} total=${total} />
    `;
  }
  return html`<${Heading} title=${t("Alerts")} /><${Loaded} query=${query}>${draw}<//>`;
}
