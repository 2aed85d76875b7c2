// The view where a person drafts a schema, by pointing at values in stored pages and naming them.

import { Badge, Banner, ExternalLink, Field, Loaded, ViewLink } from "../components/basics.js";
import { SearchBox, Select } from "../components/controls.js";
import { CrawlView } from "../components/crawl-choice.js";
import { RecordList } from "../components/record-list.js";
import { html, useLayoutEffect, useRef, useState } from "../html.js";
import { t } from "../language/translate.js";
import { canPointAt, pageKey, parsePageKey, useDraft } from "../state/drafts.js";
import { useQuery } from "../state/query.js";
import { DraftResult } from "./draft-result.js";
import { StoredPage } from "./stored-page.js";

const MAX_EXAMPLE_PAGES = 10; // The server refuses more.

function typeNames() {
  return { text: t("Text"), number: t("Number"), date: t("Date"), url: t("Link or picture") };
}

function PageChoice({ record }) {
  if (!canPointAt(record)) return null;
  return html`
    <${ViewLink} class="row" view="draft" params=${{ crawl: record.crawl_id, record: pageKey(record) }}>
      <span class="main">
        <span lang=${record.language}>${record.title ?? t("(no title)")}</span>
        <small>${record.shown}</small>
      </span>
      <${Badge} name=${record.page_class} />
    <//>
  `;
}

/** Asks for the name and the type of the value that is pointed at. */
function NameForm({ target, picks, choiceCount, onWiden, onAdd }) {
  const [field, setField] = useState("");
  const [chosenType, setType] = useState("");
  const input = useRef();
  useLayoutEffect(() => {
    if (choiceCount > 0) input.current.focus();
  }, [choiceCount]);

  const name = field.trim();
  const knownType = picks.find((pick) => pick.field === name)?.type;
  const type = chosenType || knownType || (target.isPicture ? "url" : "text");
  const names = new Set(picks.map((pick) => pick.field));
  function onSubmit(event) {
    event.preventDefault();
    if (name) onAdd({ field: name, type });
  }
  return html`
    <form class="stack" onSubmit=${onSubmit}>
      <p class="text" aria-live="polite">${target.preview || t("(no text)")}</p>
      <div class="fields">
        <${Field} label=${t("Field name")}>
          <input
            ref=${input}
            required
            maxlength="100"
            list="field-names"
            value=${field}
            onInput=${(event) => setField(event.target.value)}
          />
        <//>
        <${Field} label=${t("Type")}>
          <${Select} options=${Object.entries(typeNames())} value=${type} onChoose=${setType} />
        <//>
      </div>
      <datalist id="field-names">${[...names].map((each) => html`<option value=${each} />`)}</datalist>
      <div class="tools">
        <button class="primary">${t("Add the value")}</button>
        ${target.wider && html`<button type="button" onClick=${onWiden}>${t("Take more around it")}</button>`}
      </div>
    </form>
  `;
}

function PickList({ draft, crawl, shownPage }) {
  if (draft.picks.length === 0) return null;
  function pickItem(pick) {
    const params = { crawl: crawl.id, record: pick.page };
    const pageLink = html`<${ViewLink} view="draft" params=${params}>${t("on another page")}<//>`;
    const label = t("Remove {name}", { name: pick.field });
    return html`
      <li>
        <span class="main">
          <b>${pick.field}</b> <span class="dim">${typeNames()[pick.type]}</span>${" "}
          ${pick.page !== shownPage && pageLink}
          <small>${pick.preview}</small>
        </span>
        <button aria-label=${label} onClick=${() => draft.removePick(pick)}>${t("Remove")}</button>
      </li>
    `;
  }
  function startOver() {
    if (confirm(t("Discard this draft?"))) draft.clear();
  }
  return html`
    <ul class="picks">${draft.picks.map(pickItem)}</ul>
    <div class="tools"><button onClick=${startOver}>${t("Start over")}</button></div>
  `;
}

function Pointing({ crawl, page, draft }) {
  const key = pageKey(page);
  const [target, setTarget] = useState(null);
  const [choiceCount, setChoiceCount] = useState(0);
  const panes = useRef();

  function onPoint(pointed, isChosen) {
    setTarget(pointed);
    setChoiceCount(isChosen ? choiceCount + 1 : 0);
  }
  function onAdd({ field, type }) {
    const otherPages = new Set(draft.picks.map((pick) => pick.page).filter((each) => each !== key));
    if (otherPages.size >= MAX_EXAMPLE_PAGES) {
      alert(t("A draft takes values from up to {count} pages.", { count: MAX_EXAMPLE_PAGES }));
      return;
    }
    const { element, text, preview } = target;
    if (draft.picks.length === 0) draft.update({ match: page.match });
    draft.addPick({ page: key, element, text, preview, field, type });
    setTarget(null);
    panes.current.querySelector(".stored").focus({ preventScroll: true });
  }

  const picksHere = draft.picks.filter((pick) => pick.page === key);
  const hint = html`
    <p class="dim">${t("Click a value in the page, or drag over a part of one, and name it.")}</p>
    <p class="dim">${t("In a list, name the values of the first two rows.")}</p>
  `;
  const onWiden = () => onPoint(target.wider(), true);
  const naming = { target, picks: draft.picks, choiceCount, onWiden, onAdd };
  const cutNotice = t("The page is too long to show whole. The schema still reads all of it.");
  return html`
    <div class="heading">
      <div class="main">
        <h2 lang=${page.language}>${page.title ?? t("(no title)")}</h2>
        <small><${ExternalLink} url=${page.url}>${page.shown}<//></small>
      </div>
      <${ViewLink} view="draft" params=${{ crawl: crawl.id }}>${t("Choose another page")}<//>
    </div>
    ${page.outline.is_cut && html`<${Banner}>${cutNotice}<//>`}
    <div class="pointing" ref=${panes}>
      <${StoredPage} page=${page} picks=${picksHere} target=${target} onPoint=${onPoint} />
      <section class="card">
        ${target ? html`<${NameForm} ...${naming} />` : hint}
        <${PickList} draft=${draft} crawl=${crawl} shownPage=${key} />
      </section>
    </div>
  `;
}

function Drafting({ crawl, params }) {
  const draft = useDraft(crawl.id);
  const record = params.record && parsePageKey(params.record);
  const query = useQuery(record ? "page" : null, { crawl: crawl.id, ...record });
  if (!record) {
    return html`
      <p class="dim">
        ${t("Choose a page that shows the values you want, such as one product or one list.")}
      </p>
      <${RecordList} crawl=${crawl} words=${params.words} Row=${PageChoice} />
    `;
  }
  const draw = (page) =>
    html`<${Pointing} key=${params.record} crawl=${crawl} page=${page} draft=${draft} />`;
  return html`
    <${Loaded} query=${query}>${draw}<//>
    ${draft.picks.length > 0 && html`<${DraftResult} crawl=${crawl} draft=${draft} />`}
  `;
}

export function Draft({ params, cluster }) {
  const tools = () => !params.record && html`<${SearchBox} label=${t("Find words")} value=${params.words} />`;
  return html`
    <${CrawlView} title=${t("Draft a schema")} params=${params} cluster=${cluster} tools=${tools}>
      ${(crawl) => html`<${Drafting} crawl=${crawl} params=${params} />`}
    <//>
  `;
}
