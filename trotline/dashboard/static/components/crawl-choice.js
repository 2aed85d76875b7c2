// Finds the crawl that a view is about, and lets a person choose another.

import { localTime } from "../format.js";
import { html, useLayoutEffect } from "../html.js";
import { t } from "../language/translate.js";
import { setParams } from "../state/address.js";
import { useQuery } from "../state/query.js";
import { Empty, Heading, Loaded, ViewLink } from "./basics.js";
import { Select } from "./controls.js";

export function NoCrawlYet() {
  return html`<${Empty}>${t("No crawl yet.")} <${ViewLink} view="crawls">${t("Start one")}<//><//>`;
}

function CrawlSelect({ crawls, value }) {
  const names = crawls.map((crawl) => crawl.name);
  const options = crawls.map(({ id, name, created_at: createdAt }) => {
    const isShared = names.indexOf(name) !== names.lastIndexOf(name);
    return [id, isShared ? `${name} (${localTime(createdAt)})` : name];
  });
  // These parameters point into one crawl, and mean nothing in another.
  const onChoose = (crawl) => setParams({ crawl, page: "", run: "", record: "" });
  return html`<${Select} aria-label=${t("Crawl")} options=${options} value=${value} onChoose=${onChoose} />`;
}

/**
 * A view of one crawl. `tools(crawl)` draws the controls in its heading, and its child, a function, the rest.
 * The crawl's id goes into the address, so that the view stays with it when a newer one starts.
 */
export function CrawlView({ title, params, cluster, tools, children: draw }) {
  const wanted = params.crawl ?? cluster.crawls[0]?.id;
  const listed = cluster.crawls.find(({ id }) => id === wanted);
  // The cluster's list has only the latest crawls, and the address may also give a name.
  const lookUp = useQuery(wanted && !listed ? "crawl" : null, { crawl: wanted }, { poll: true });
  const crawl = listed ?? (lookUp.error ? undefined : lookUp.data);

  useLayoutEffect(() => {
    if (crawl && params.crawl !== crawl.id) setParams({ crawl: crawl.id });
  }, [crawl?.id, params.crawl]);

  if (!wanted) return html`<${Heading} title=${title} /><${NoCrawlYet} />`;
  const isListed = cluster.crawls.some(({ id }) => id === crawl?.id);
  const crawls = crawl && !isListed ? [crawl, ...cluster.crawls] : cluster.crawls;
  return html`
    <${Heading} title=${title}>
      ${crawl && tools?.(crawl)}
      <${CrawlSelect} crawls=${crawls} value=${crawl?.id ?? wanted} />
    <//>
    ${
      crawl
        ? html`<div class="stack" key=${crawl.id}>${draw(crawl)}</div>`
        : html`<${Loaded} query=${{ ...lookUp, data: undefined }} />`
    }
  `;
}
