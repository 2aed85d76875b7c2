// The small pieces that every view is made of.

import { capitalize, fullLocalTime, localTime } from "../format.js";
import { html } from "../html.js";
import { sentence, t, word } from "../language/translate.js";
import { viewUrl } from "../state/address.js";

export const PAGE_CLASSES = ["content", "nav-shell", "junk"];
export const GEARS = ["fast", "normal", "slow", "cool-down"];

export function ViewLink({ view, params, children, ...attributes }) {
  return html`<a href=${viewUrl(view, params)} ...${attributes}>${children}</a>`;
}

/** Links to a crawled page. Any URL but an http(s) one stays plain text. */
export function ExternalLink({ url, children }) {
  if (!/^https?:\/\//.test(url)) return children;
  return html`<a href=${url} target="_blank" rel="noreferrer">${children}</a>`;
}

export function Badge({ name }) {
  return html`<span class="badge is-${name}">${word(name)}</span>`;
}

export function Time({ at }) {
  return html`<time class="dim" title=${fullLocalTime(at)}>${localTime(at)}</time>`;
}

export function Heading({ title, children }) {
  return html`
    <div class="heading">
      <h1>${title}</h1>
      <div class="tools">${children}</div>
    </div>
  `;
}

export function Empty({ children }) {
  return html`<p class="empty">${children}</p>`;
}

/** A warning, or with a `tone` an "error" or "news". */
export function Banner({ tone = "", button, children }) {
  const role = tone === "news" ? null : "alert";
  return html`<div class="banner ${tone}" role=${role}><div>${children}</div>${button}</div>`;
}

export function Loading() {
  return html`<p class="empty" aria-busy="true">${t("Loading…")}</p>`;
}

/** Shows what is between backticks as code. */
export function withInlineCode(text) {
  return text.split("`").map((piece, index) => (index % 2 === 1 ? html`<code>${piece}</code>` : piece));
}

/** A sentence that the server wrote. It is not for crawled text. */
export function Sentence({ text }) {
  return withInlineCode(sentence(text));
}

export function Sentences({ lines }) {
  return html`<ul class="lines">
    ${lines.map((line) => html`<li><${Sentence} text=${line} /></li>`)}
  </ul>`;
}

export function ErrorText({ error }) {
  return withInlineCode(capitalize(sentence(error.message)));
}

/** Shows a query's error for as long as it lasts. Once there is data, its child, a function, draws that. */
export function Loaded({ query, children: draw }) {
  const { data, error, isSlow, loadedAt, reload } = query;
  const age = data && t("What is shown is from {time}.", { time: localTime(loadedAt) });
  const retry = html`<button onClick=${reload}>${t("Try again")}</button>`;
  return html`
    ${error && html`<${Banner} tone="error" button=${retry}><${ErrorText} error=${error} /> ${age}<//>`}
    ${isSlow && data && !error && html`<p class="banner slow">${t("Still loading.")} ${age}</p>`}
    ${data ? draw(data) : !error && html`<${Loading} />`}
  `;
}

/** A keyboard shortcut, shown beside its control. Screen readers get it from aria-keyshortcuts. */
export function KeyHint({ name }) {
  return html`<kbd aria-hidden="true">${name}</kbd>`;
}

export function Field({ label, hint, children }) {
  return html`
    <label class="field"><span>${label}</span>${children}${hint && html`<small>${hint}</small>`}</label>
  `;
}

/** Lists the entries of `values` that are not empty. */
export function Facts({ values }) {
  const filled = Object.entries(values).filter(([, value]) => value);
  return html`<dl>
    ${filled.map(([name, value]) => html`<div key=${name}><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>`;
}

const DIFF_CLASSES = { "+": "added", "-": "removed", "@": "dim" };

/** Colours each line by the +, - or @ that follows its indent. */
export function Diff({ lines, indent = 0 }) {
  const rows = lines.map((line) => html`<div class=${DIFF_CLASSES[line[indent]]}>${line}</div>`);
  return html`<pre tabindex="0">${rows}</pre>`;
}
