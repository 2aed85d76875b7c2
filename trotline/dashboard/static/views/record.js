// One record in the list. The list has only its start, so the whole of it is loaded when it is unfolded.

import { Badge, Banner, ExternalLink, Facts, Loaded, Time, ViewLink } from "../components/basics.js";
import { LabelBadge, LabelButtons } from "../components/label-buttons.js";
import { Table, itemColumns } from "../components/table.js";
import { percent, size } from "../format.js";
import { html, useMemo, useState } from "../html.js";
import { language, t, word } from "../language/translate.js";
import { canPointAt, pageKey } from "../state/drafts.js";
import { useLabel } from "../state/labels.js";
import { useQuery } from "../state/query.js";

function describeClass(record) {
  const name = word(record.junk_kind ?? record.page_class);
  if (record.labelled_by) return t("{name}, by a label", { name });
  return t("{name}, {percent} sure", { name, percent: percent(record.confidence) });
}

function describeFile({ name, bytes, pages }) {
  const parts = [name, size(bytes), pages && t("{count} page(s)", { count: pages })];
  return parts.filter(Boolean).join(", ");
}

function RecordFacts({ record }) {
  const meta = Object.keys(record.meta).length > 0 && JSON.stringify(record.meta);
  const values = {
    [t("Class")]: record.change !== "gone" && describeClass(record),
    [t("Relevance")]: record.relevance.toFixed(2),
    [t("Depth")]: String(record.depth),
    [t("Rendered")]: record.rendered ? t("yes") : t("no"),
    [t("Version")]: record.version > 1 && record.version,
    [t("Author")]: record.author,
    [t("Published")]: record.published,
    [t("Language")]: record.language,
    [t("File")]: record.file && describeFile(record.file),
    [t("Duplicate of")]: record.duplicate_of,
    [t("Schema")]: record.schema,
    meta,
  };
  return html`<${Facts} values=${values} />`;
}

function Items({ items }) {
  if (items.length === 0) return null;
  const names = new Set(items.flatMap(Object.keys));
  const columns = itemColumns([...names], (item) => item);
  return html`
    <h3>${t("{count} item(s)", { count: items.length })}</h3>
    <div class="scrolls" tabindex="0"><${Table} columns=${columns} rows=${items} /></div>
  `;
}

function Attachments({ attachments = [] }) {
  if (attachments.length === 0) return null;
  const links = attachments.map(
    ({ url, name }) => html`<li><${ExternalLink} url=${url}>${name || url}<//></li>`,
  );
  return html`
    <h3>${t("{count} attachment(s)", { count: attachments.length })}</h3>
    <ul class="scrolls">${links}</ul>
  `;
}

function WholeRecord({ record }) {
  const cutNotice = t("The page was over a limit, so this record lacks a part of it.");
  return html`
    <${RecordFacts} record=${record} />
    <${Items} items=${record.items} />
    <${Attachments} attachments=${record.attachments} />
    ${record.truncated && html`<${Banner}>${cutNotice}<//>`}
    ${record.text && html`<p class="text" lang=${record.language} tabindex="0">${record.text}</p>`}
  `;
}

function Unfolded({ record, label }) {
  const { crawl_id: crawl, partition, offset, url } = record;
  const query = useQuery("record", { crawl, partition, offset });
  // A record can have thousands of items, which must not be drawn again with each poll.
  const whole = useMemo(() => html`<${WholeRecord} record=${query.data} />`, [query.data, language.value]);
  const draftParams = { crawl, record: pageKey(record) };
  const draftLink = html`<${ViewLink} view="draft" params=${draftParams}>${t("Draft a schema")}<//>`;
  return html`
    <div class="stack">
      <${Loaded} query=${query}>${() => whole}<//>
      <div class="heading">
        <div class="tools">
          <${ExternalLink} url=${url}>${t("Open the page")}<//>
          <${ViewLink} view="queue" params=${{ crawl, url }}>${t("Why")}<//>
          ${canPointAt(record) && draftLink}
        </div>
        <div class="tools">
          <span class="dim">${t("Label")}</span>
          <${LabelButtons} url=${url} label=${label} />
        </div>
      </div>
    </div>
  `;
}

export function Record({ record, loadedAt }) {
  const [isOpen, setOpen] = useState(false);
  const label = useLabel(record.url, record.label, loadedAt);
  const attachments = record.attachments?.length ?? 0;
  const noTitle = record.change === "gone" ? t("(the page is gone)") : t("(no title)");
  const remarks = [
    record.item_count > 0 && t("{count} item(s)", { count: record.item_count }),
    attachments > 0 && t("{count} attachment(s)", { count: attachments }),
    record.file && t("document"),
    record.rendered && t("rendered"),
  ];
  return html`
    <details onToggle=${(event) => setOpen(event.target.open)}>
      <summary>
        <span class="main">
          <span lang=${record.language}>${record.title ?? noTitle}</span>
          <small>${record.shown}</small>
        </span>
        ${remarks.filter(Boolean).map((remark) => html`<span class="remark dim">${remark}</span>`)}
        ${record.version > 1 && html`<${Badge} name=${record.change} />`}
        <${Badge} name=${record.page_class} />
        <${LabelBadge} label=${label} />
        <${Time} at=${record.fetched_at} />
      </summary>
      ${isOpen && html`<${Unfolded} record=${record} label=${label} />`}
    </details>
  `;
}
