// The controls that change the address, or send a command.

import { html, useEffect, useLayoutEffect, useRef, useState } from "../html.js";
import { t } from "../language/translate.js";
import { useAction, useHasJustChanged } from "../state/action.js";
import { setParams } from "../state/address.js";

const SEARCH_DEBOUNCE_MS = 250;

/** A button that keeps the focus while it cannot be used, which a disabled one would lose. */
export function Button({ isBusy = false, isOff = false, onClick, children, ...attributes }) {
  const isUsable = !isBusy && !isOff;
  function click(event) {
    if (isUsable) onClick?.(event);
    else event.preventDefault();
  }
  return html`
    <button type="button" aria-disabled=${!isUsable} aria-busy=${isBusy} onClick=${click} ...${attributes}>
      ${children}
    </button>
  `;
}

/** Posts `body` to a route. With a `question`, it first asks that. */
export function ActionButton({ route, body, question, children, ...attributes }) {
  const { send, isBusy } = useAction();
  const hasNewMeaning = useHasJustChanged(JSON.stringify(body));
  function onClick() {
    if (!question || confirm(question)) send(route, body);
  }
  return html`
    <${Button} isBusy=${isBusy} isOff=${hasNewMeaning} onClick=${onClick} ...${attributes}>${children}<//>
  `;
}

/** `target` is either `{ crawl }` or `{ site }`. */
export function StopButton({ target, name, children }) {
  const question = target.site
    ? t("Stop {name}? Its queued URLs are skipped, in every crawl.", { name })
    : t("Stop the crawl {name}?", { name });
  const label = t("Stop {name}", { name });
  const body = { ...target, action: "stop" };
  return html`
    <${ActionButton} route="order" body=${body} question=${question} aria-label=${label}>
      ${children ?? label}
    <//>
  `;
}

/** The buttons that pause, resume and stop a crawl or a site. */
export function CommandButtons({ target, name, canResume, canStop }) {
  // Pause and Resume are one button, so that it keeps the focus when it changes.
  const body = { ...target, action: canResume ? "resume" : "pause" };
  const label = canResume ? t("Resume {name}", { name }) : t("Pause {name}", { name });
  return html`
    <div class="tools">
      <${ActionButton} route="order" body=${body} aria-label=${label}>
        ${canResume ? t("Resume") : t("Pause")}
      <//>
      ${canStop && html`<${StopButton} target=${target} name=${name}>${t("Stop")}<//>`}
    </div>
  `;
}

/** `options` are pairs of a value and its text. A value that is none of them is shown too, as it is. */
export function Select({ options, value = "", onChoose, ...attributes }) {
  const isListed = options.some(([each]) => each === value);
  const all = isListed ? options : [[value, value], ...options];
  return html`
    <select value=${value} onChange=${(event) => onChoose(event.target.value)} ...${attributes}>
      ${all.map(([each, text]) => html`<option key=${each} value=${each}>${text}</option>`)}
    </select>
  `;
}

/** Sets one parameter of the address, and goes back to the first page of results. */
export function ParamSelect({ name, label, ...rest }) {
  const onChoose = (value) => setParams({ [name]: value, page: "" });
  return html`<${Select} aria-label=${label} onChoose=${onChoose} ...${rest} />`;
}

/** A box that calls `onSettle` once the typing pauses. Whenever `value` changes otherwise, it shows that. */
export function SettlingInput({ value = "", onSettle, ...attributes }) {
  const [typed, setTyped] = useState(value);
  const settled = useRef(value);
  const timer = useRef();

  useLayoutEffect(() => {
    if (value === settled.current) return;
    clearTimeout(timer.current);
    settled.current = value;
    setTyped(value);
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function settle(text) {
    clearTimeout(timer.current);
    if (text === settled.current) return;
    settled.current = text;
    onSettle(text);
  }

  function onInput(event) {
    const text = event.target.value;
    setTyped(text);
    clearTimeout(timer.current);
    // An input method, as for Chinese, has not produced its text until the composition ends.
    if (!event.isComposing) timer.current = setTimeout(() => settle(text), SEARCH_DEBOUNCE_MS);
  }

  // A button that is clicked straight after typing must act on what was typed.
  const onChange = (event) => settle(event.target.value);
  const handlers = { onInput, onChange, oncompositionend: onInput };
  return html`<input value=${typed} ...${handlers} ...${attributes} />`;
}

/** Sets the parameter `words`. */
export function SearchBox({ label, value }) {
  const onSettle = (words) => setParams({ words, page: "" });
  return html`
    <${SettlingInput}
      type="search"
      aria-label=${label}
      placeholder=${label}
      value=${value}
      onSettle=${onSettle}
    />
  `;
}

/** `paging` is a response with `matching`, `page` and `page_rows`. `total` says in words how many match. */
export function Pager({ paging, total }) {
  const { matching, page, page_rows: pageRows } = paging;
  if (matching <= pageRows) return html`<div class="tools pager"><span class="dim">${total}</span></div>`;
  const first = page * pageRows + 1;
  const last = Math.min((page + 1) * pageRows, matching);
  return html`
    <div class="tools pager">
      <span class="dim">${t("{first} to {last} of {total}", { first, last, total })}</span>
      <${Button} isOff=${page === 0} onClick=${() => setParams({ page: page - 1 })}>${t("Previous")}<//>
      <${Button} isOff=${last === matching} onClick=${() => setParams({ page: page + 1 })}>${t("Next")}<//>
    </div>
  `;
}
