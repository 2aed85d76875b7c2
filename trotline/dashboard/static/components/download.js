// The buttons that download what a view lists.

import { html } from "../html.js";
import { useAction } from "../state/action.js";
import { startDownload } from "../state/downloads.js";
import { Button } from "./controls.js";

const FORMATS = { jsonl: "JSON Lines", csv: "CSV", xlsx: "Excel" };

function DownloadButton({ label, body }) {
  const { send, isBusy } = useAction({ onlyReads: true });
  async function onClick() {
    const download = await send("download", body);
    if (download) startDownload(download);
  }
  const format = FORMATS[body.format];
  return html`<${Button} isBusy=${isBusy} onClick=${onClick} aria-label="${label} ${format}">${format}<//>`;
}

/** `body` says what to download, apart from the format. */
export function DownloadButtons({ label, body }) {
  const buttons = Object.keys(FORMATS).map(
    (format) => html`<${DownloadButton} label=${label} body=${{ ...body, format }} />`,
  );
  return html`<div class="tools downloads"><span class="dim">${label}</span>${buttons}</div>`;
}
