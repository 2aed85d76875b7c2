// The view where a person labels the least certain pages with one key each, and corrects earlier labels.

import { Badge, Empty, ExternalLink, KeyHint, Loaded, PAGE_CLASSES, Time } from "../components/basics.js";
import { Pager, SearchBox } from "../components/controls.js";
import { CrawlView } from "../components/crawl-choice.js";
import { LabelBadge, LabelButtons } from "../components/label-buttons.js";
import { Table } from "../components/table.js";
import { percent } from "../format.js";
import { html, useMemo, useState } from "../html.js";
import { sentence, t, word } from "../language/translate.js";
import { useShortcuts } from "../state/keys.js";
import { labelPage, unsavedLabels, useLabel } from "../state/labels.js";
import { useQuery } from "../state/query.js";
import { Store, useStore } from "../state/store.js";

function PageCard({ page, loadedAt }) {
  const label = useLabel(page.url, null, loadedAt);
  const meters = PAGE_CLASSES.map(
    (name) => html`
      <div class="meter">
        <span>${word(name)} <b>${percent(page.probabilities[name])}</b></span>
        <progress class="is-${name}" value=${page.probabilities[name]} aria-label=${word(name)} />
      </div>
    `,
  );
  const reasons = [t("{count} link(s)", { count: page.links }), ...page.reasons.map(sentence)];
  return html`
    <article class="card">
      <h2 lang=${page.language} aria-live="polite">${page.title ?? t("(no title)")}</h2>
      <p><${ExternalLink} url=${page.url}>${page.shown}<//></p>
      <div class="probabilities">${meters}</div>
      <p class="tools">
        <span class="dim">${t("Read as")} <${Badge} name=${page.page_class} /></span>
        <span class="dim">${reasons.join(t("; "))}</span>
        <${LabelBadge} label=${label} />
      </p>
      <p class="text" key=${page.url} lang=${page.language} tabindex="0">${page.text || t("(no text)")}</p>
    </article>
  `;
}

function Batch({ loadedPages, loadedAt, onWantMore }) {
  // The server does not know of the labels that are still to be sent.
  const isUnsaved = (page) => unsavedLabels.value.some(({ url }) => url === page.url);
  const pages = useMemo(() => loadedPages.filter((page) => !isUnsaved(page)), [loadedPages]);
  // This is a store, and not state, so that a key which comes before the next render finds the next page.
  const position = useMemo(() => new Store(0), [pages]);
  const index = useStore(position);

  function move(step) {
    position.set(Math.min(Math.max(position.value + step, 0), pages.length));
  }
  function label(pageClass) {
    const page = pages[position.value];
    if (page) labelPage(page.url, pageClass, page.probabilities.junk);
    move(1);
  }
  const keys = [
    { key: "c", text: word("content"), act: () => label("content") },
    { key: "n", text: word("nav-shell"), act: () => label("nav-shell") },
    { key: "j", text: word("junk"), act: () => label("junk") },
    { key: "s", text: t("skip"), act: () => move(1) },
    { key: "b", text: t("back"), act: () => move(-1) },
  ];
  useShortcuts(Object.fromEntries(keys.map(({ key, act }) => [key, act])));

  if (index >= pages.length) {
    return html`
      <${Empty}>
        ${pages.length > 0 ? t("That was the last of these.") : t("No page is waiting for a label.")}${" "}
        <button onClick=${onWantMore}>${t("Look for more")}</button>
      <//>
    `;
  }
  const buttons = keys.map(({ key, text, act }) => {
    // The second click of a double click would label the next page unseen.
    const onClick = (event) => event.detail <= 1 && act();
    return html`<button aria-keyshortcuts=${key} onClick=${onClick}><${KeyHint} name=${key} />${text}</button>`;
  });
  const place = t("{index} of {count}, least certain first", { index: index + 1, count: pages.length });
  return html`
    <div class="tools keys">${buttons}<span class="dim">${place}</span></div>
    <${PageCard} page=${pages[index]} loadedAt=${loadedAt} />
  `;
}

function UncertainPages({ crawl, onWantMore }) {
  const query = useQuery("uncertain", { crawl: crawl.id });
  const draw = (pages) =>
    html`<${Batch} loadedPages=${pages} loadedAt=${query.loadedAt} onWantMore=${onWantMore} />`;
  return html`<${Loaded} query=${query}>${draw}<//>`;
}

function Correction({ loaded, loadedAt }) {
  const label = useLabel(loaded.url, loaded, loadedAt);
  return html`<${LabelButtons} url=${loaded.url} label=${label} />`;
}

function GivenLabels({ params }) {
  const query = useQuery("labels", { words: params.words, page: params.page }, { poll: true });
  const author = ({ by, author: name }) => (by === "model" ? t("{name}, a model", { name }) : name);
  const columns = [
    { title: "URL", kind: "main", cell: ({ url, shown }) => html`<${ExternalLink} url=${url}>${shown}<//>` },
    { title: t("By"), kind: "wide", cell: author },
    { title: t("When"), cell: ({ at }) => html`<${Time} at=${at} />` },
    {
      title: t("Label"),
      kind: "actions",
      cell: (row) => html`<${Correction} loaded=${row} loadedAt=${query.loadedAt} />`,
    },
  ];
  function draw(data) {
    if (data.matching === 0)
      return html`<${Empty}>${params.words ? t("No label matches.") : t("No label yet.")}<//>`;
    return html`
      <${Table} columns=${columns} rows=${data.rows} keyOf=${({ url }) => url} />
      <${Pager} paging=${data} total=${t("{count} label(s)", { count: data.matching })} />
    `;
  }
  return html`
    <div class="heading">
      <h2>${t("Labels given, in all crawls")}</h2>
      <${SearchBox} label=${t("Find a URL")} value=${params.words} />
    </div>
    <${Loaded} query=${query}>${draw}<//>
  `;
}

export function Labels({ params, cluster }) {
  const [batchNumber, setBatchNumber] = useState(0);
  const onWantMore = () => setBatchNumber(batchNumber + 1);
  return html`
    <${CrawlView} title=${t("Labels")} params=${params} cluster=${cluster}>
      ${(crawl) => html`<${UncertainPages} key=${batchNumber} crawl=${crawl} onWantMore=${onWantMore} />`}
    <//>
    <${GivenLabels} params=${params} />
  `;
}
