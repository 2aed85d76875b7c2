// Shows a page's label, and lets a person give or correct it.

import { html } from "../html.js";
import { t, word } from "../language/translate.js";
import { labelPage } from "../state/labels.js";
import { Badge, PAGE_CLASSES } from "./basics.js";

export function LabelBadge({ label }) {
  if (!label) return null;
  const caption = label.by === "model" ? t("model-labelled") : t("labelled");
  return html`
    <span class="label">
      <span class="dim">${caption}</span> <${Badge} name=${label.page_class} />
      ${label.isUnsaved && html` <span class="dim">${t("not saved yet")}</span>`}
    </span>
  `;
}

export function LabelButtons({ url, label }) {
  const buttons = PAGE_CLASSES.map(
    (pageClass) => html`
      <button aria-pressed=${label?.page_class === pageClass} onClick=${() => labelPage(url, pageClass)}>
        ${word(pageClass)}
      </button>
    `,
  );
  return html`<div class="tools" role="group" aria-label=${t("Label")}>${buttons}</div>`;
}
