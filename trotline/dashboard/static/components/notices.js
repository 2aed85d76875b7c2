// The messages in the corner: what came of a change, the downloads, and labels that are not saved yet.

import { size } from "../format.js";
import { html, useEffect } from "../html.js";
import { sentence, t } from "../language/translate.js";
import { toast } from "../state/action.js";
import { downloads, forgetDownload } from "../state/downloads.js";
import { saveError, unsavedLabels } from "../state/labels.js";
import { useQuery } from "../state/query.js";
import { useStore } from "../state/store.js";
import { ErrorText, Sentence, Sentences } from "./basics.js";

const FINISHED_DOWNLOAD_MS = 15_000;

function Notice({ tone = "", onClose, closeLabel = t("Close"), children }) {
  return html`
    <div class="notice ${tone}">
      <div>${children}</div>
      <button onClick=${onClose}>${closeLabel}</button>
    </div>
  `;
}

function Toast() {
  const shown = useStore(toast);
  if (!shown) return null;
  const close = () => toast.set(null);
  if (!shown.error) return html`<${Notice} onClose=${close}><${Sentence} text=${shown.confirmation} /><//>`;
  const doubt = shown.isInDoubt && t("The change may or may not have been made.");
  return html`<${Notice} tone="error" onClose=${close}><${ErrorText} error=${shown.error} /> ${doubt}<//>`;
}

function hasEnded(progress) {
  return progress?.state === "done" || progress?.state === "failed";
}

function DownloadNotice({ id, file_name: name }) {
  const { data, error } = useQuery("download", { id }, { poll: (progress) => !hasEnded(progress) });
  const close = () => forgetDownload(id);
  const needsNoAttention = data?.state === "done" && data.warnings.length === 0;
  useEffect(() => {
    const timer = needsNoAttention && setTimeout(close, FINISHED_DOWNLOAD_MS);
    return () => clearTimeout(timer);
  }, [needsNoAttention]);

  if (error || data?.state === "failed") {
    const cause = sentence(error?.message ?? data.error);
    return html`
      <${Notice} tone="error" onClose=${close}>${t("{name} is not whole: {cause}", { name, cause })}<//>
    `;
  }
  if (!hasEnded(data)) {
    const text = t("Downloading {name}: {size} so far.", { name, size: size(data?.bytes ?? 0) });
    return html`<${Notice} tone="warning" onClose=${close}>${text}<//>`;
  }
  return html`
    <${Notice} tone=${data.warnings.length > 0 ? "warning" : ""} onClose=${close}>
      ${t("Downloaded {name}, with {count} row(s).", { name, count: data.rows })}
      <${Sentences} lines=${data.warnings} />
    <//>
  `;
}

function UnsavedLabels() {
  const count = useStore(unsavedLabels).length;
  const error = useStore(saveError);
  if (!error || count === 0) return null;
  function discard() {
    if (confirm(t("Discard {count} unsaved label(s)?", { count }))) unsavedLabels.set([]);
  }
  return html`
    <${Notice} tone="error" onClose=${discard} closeLabel=${t("Discard")}>
      ${t("{count} label(s) not saved yet. This browser keeps trying, also after a reload.", { count })}
      <small><${ErrorText} error=${error} /></small>
    <//>
  `;
}

export function Notices() {
  const started = useStore(downloads);
  return html`
    <div id="toast" role="status">
      ${started.map((download) => html`<${DownloadNotice} key=${download.id} ...${download} />`)}
      <${UnsavedLabels} />
      <${Toast} />
    </div>
  `;
}
