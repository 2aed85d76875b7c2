// The entry point. It shows the view that the address names.
//
//   views/        A component for each view. It gets the address's `params` and the `cluster`.
//   components/   The pieces that several views share.
//   state/        All that the page knows or remembers, and every request to the server.
//   language/     The Chinese wording.
//
// Three rules keep the page from misleading anyone:
//   1. The address says what is shown. A view that has to choose, as among crawls, writes its choice there.
//   2. Data belongs to the request that fetched it, so an old answer never stands under a new heading.
//   3. A request ends in an answer or in an error that stays in sight, and one that is slow says so.

import { Heading, Loading } from "./components/basics.js";
import { Banners, Sidebar, SignIn, hasOldFigures } from "./components/layout.js";
import { Notices } from "./components/notices.js";
import { html, render, useEffect, useRef } from "./html.js";
import { language, t } from "./language/translate.js";
import { address } from "./state/address.js";
import { needsSignIn } from "./state/api.js";
import { useQuery } from "./state/query.js";
import { useStore } from "./state/store.js";
import { Alerts } from "./views/alerts.js";
import { Changes } from "./views/changes.js";
import { Crawls } from "./views/crawls.js";
import { Draft } from "./views/draft.js";
import { Failures } from "./views/failures.js";
import { Labels } from "./views/labels.js";
import { Overview } from "./views/overview.js";
import { Proposals } from "./views/proposals.js";
import { Queue } from "./views/queue.js";
import { Records } from "./views/records.js";
import { Sites } from "./views/sites.js";

const CLUSTER_TIMEOUT_MS = 10_000;

function allViews() {
  return [
    { name: "overview", key: "1", title: t("Overview"), Component: Overview },
    { name: "crawls", key: "2", title: t("Crawls"), Component: Crawls },
    { name: "sites", key: "3", title: t("Sites"), Component: Sites },
    { name: "queue", key: "4", title: t("Queue"), Component: Queue, isOfCrawl: true },
    { name: "records", key: "5", title: t("Records"), Component: Records, isOfCrawl: true },
    { name: "proposals", key: "6", title: t("Proposals"), Component: Proposals },
    { name: "labels", key: "7", title: t("Labels"), Component: Labels, isOfCrawl: true },
    { name: "alerts", key: "8", title: t("Alerts"), Component: Alerts },
    { name: "changes", key: "9", title: t("Changes"), Component: Changes, isOfCrawl: true },
    { name: "failures", key: "0", title: t("Failures"), Component: Failures, isOfCrawl: true },
    { name: "draft", title: t("Draft a schema"), Component: Draft, isOfCrawl: true },
  ];
}

/** Returns a ref for the main element, which gets the focus when the person goes to another view. */
function useFocusOnNavigation(viewName) {
  const main = useRef();
  const shownName = useRef(viewName);
  useEffect(() => {
    if (shownName.current === viewName) return;
    shownName.current = viewName;
    if (!main.current.contains(document.activeElement)) main.current.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [viewName]);
  return main;
}

function Dashboard() {
  const { viewName, params } = useStore(address);
  const clusterQuery = useQuery("cluster", {}, { poll: true, timeoutMs: CLUSTER_TIMEOUT_MS });
  const cluster = clusterQuery.data;
  const views = allViews();
  const view = views.find(({ name }) => name === viewName) ?? views[0];
  const main = useFocusOnNavigation(view.name);

  useEffect(() => {
    document.title = `${view.title} · Trotline`;
  }, [view.title]);

  const content = cluster
    ? html`<${view.Component} params=${params} cluster=${cluster} />`
    : html`<${Heading} title=${view.title} />${!clusterQuery.error && html`<${Loading} />`}`;
  return html`
    <div class="frame">
      <button id="skip" onClick=${() => main.current.focus()}>${t("Skip to the content")}</button>
      <${Sidebar} views=${views} current=${view} crawl=${params.crawl} cluster=${cluster} />
      <main ref=${main} tabindex="-1">
        <${Banners} query=${clusterQuery} />
        <div key=${view.name} class=${hasOldFigures(clusterQuery) ? "view is-old" : "view"}>${content}</div>
      </main>
    </div>
  `;
}

function App() {
  useStore(language);
  const isSignedOut = useStore(needsSignIn);
  return isSignedOut ? html`<${SignIn} />` : html`<${Dashboard} /><${Notices} />`;
}

render(html`<${App} />`, document.querySelector("#app"));
