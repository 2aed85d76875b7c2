// The view of a crawl's records, where they can be searched, read, labelled and downloaded.

import { PAGE_CLASSES } from "../components/basics.js";
import { ParamSelect, SearchBox } from "../components/controls.js";
import { CrawlView } from "../components/crawl-choice.js";
import { DownloadButtons } from "../components/download.js";
import { RecordList } from "../components/record-list.js";
import { html, useState } from "../html.js";
import { t, word } from "../language/translate.js";
import { Record } from "./record.js";

function Downloads({ crawl, only = "", words = "" }) {
  const [latest, setLatest] = useState(false);
  const body = { crawl: crawl.id, only, words, latest };
  const itemsBody = { ...body, contents: "items" };
  const isSearch = only || words.trim();
  const hasVersions = crawl.run > 1 || crawl.options.revisit;
  const label = isSearch ? t("Download this search:") : t("Download all records:");
  const itemsLabel = isSearch ? t("Its items:") : t("All items:");
  return html`
    <div class="tools spread">
      <${DownloadButtons} label=${label} body=${{ ...body, contents: "records" }} />
      ${crawl.items > 0 && html`<${DownloadButtons} label=${itemsLabel} body=${itemsBody} />`}
      ${
        hasVersions &&
        html`<label class="choice">
        <input type="checkbox" checked=${latest} onChange=${(event) => setLatest(event.target.checked)} />
        ${t("Only each page's newest version")}
      </label>`
      }
    </div>
  `;
}

export function Records({ params, cluster }) {
  const { only, words } = params;
  const classes = [["", t("All classes")], ...PAGE_CLASSES.map((name) => [name, word(name)])];
  const tools = () => html`
    <${SearchBox} label=${t("Find words")} value=${words} />
    <${ParamSelect} name="only" label=${t("Class")} options=${classes} value=${only} />
  `;
  return html`
    <${CrawlView} title=${t("Records")} params=${params} cluster=${cluster} tools=${tools}>
      ${(crawl) => html`
        <${Downloads} crawl=${crawl} only=${only} words=${words} />
        <${RecordList} crawl=${crawl} only=${only} words=${words} Row=${Record} />
      `}
    <//>
  `;
}
