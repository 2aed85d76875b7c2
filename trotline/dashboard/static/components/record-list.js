// A crawl's records that match a search, newest first.

import { html, useState } from "../html.js";
import { t } from "../language/translate.js";
import { useQuery } from "../state/query.js";
import { Banner, Empty, Loaded } from "./basics.js";

const RECORDS_AT_A_TIME = 30;

/**
 * One response, and then those after it. The server searches only for a short time, so the next response
 * is loaded without asking while `wanted` records are not there yet.
 */
function RecordsFrom({ cursor, search, Row, shownBefore, wanted, onWantMore }) {
  const query = useQuery("records", { ...search, before: cursor });

  function rest({ records, before }) {
    const shown = shownBefore + records.length;
    if (before && shown < wanted) {
      const props = { cursor: before, search, Row, shownBefore: shown, wanted, onWantMore };
      return html`<${RecordsFrom} ...${props} />`;
    }
    if (before) {
      return html`<p class="end"><button onClick=${() => onWantMore(shown)}>${t("Show older")}</button></p>`;
    }
    if (shown > 0) return html`<p class="end dim">${t("{count} record(s) in all", { count: shown })}</p>`;
    return html`
      <${Empty}>${search.words || search.only ? t("No record matches.") : t("No records here.")}<//>
    `;
  }

  return html`
    <${Loaded} query=${query}>
      ${(data) => html`
        ${data.records.map((record) => html`<${Row} record=${record} loadedAt=${query.loadedAt} />`)}
        ${rest(data)}
      `}
    <//>
  `;
}

function Search({ search, Row }) {
  const [wanted, setWanted] = useState(RECORDS_AT_A_TIME);
  const onWantMore = (shown) => setWanted(shown + RECORDS_AT_A_TIME);
  const props = { cursor: "", search, Row, shownBefore: 0, wanted, onWantMore };
  return html`<div class="card flush records"><${RecordsFrom} ...${props} /></div>`;
}

/** Offers the records that have come since a list was loaded, if there are any. */
export function NewerRecords({ count, onShow }) {
  if (count <= 0) return null;
  const button = html`<button onClick=${onShow}>${t("Show the newest")}</button>`;
  const news = t("The crawl has {count} newer record(s).", { count });
  return html`<${Banner} tone="news" button=${button}>${news}<//>`;
}

/** `Row` draws a record. The list holds still while a person reads it, and offers any newer records. */
export function RecordList({ crawl, only, words, Row }) {
  const search = { crawl: crawl.id, only, words };
  const searchKey = JSON.stringify(search);
  const [loaded, setLoaded] = useState({ searchKey, count: crawl.records });
  const reload = () => setLoaded({ searchKey, count: crawl.records });
  const isFirstRecord = loaded.count === 0 && crawl.records > 0;
  if (loaded.searchKey !== searchKey || isFirstRecord) reload();

  return html`
    <${NewerRecords} count=${crawl.records - loaded.count} onShow=${reload} />
    <${Search} key="${searchKey} ${loaded.count}" search=${search} Row=${Row} />
  `;
}
