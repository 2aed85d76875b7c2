// Draws the outline of a stored page, and lets a person point at its values.
//
// The outline has no style, script or address that could act. Links and pictures become plain spans, so
// nothing is loaded from the page's site.

import { h, html, useEffect, useLayoutEffect, useMemo, useRef } from "../html.js";
import { language, t } from "../language/translate.js";

const MAX_PREVIEW_LENGTH = 200;
const ARROW_KEY_STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

function draw(node) {
  if (typeof node === "string") return node;
  const { tag, n, children, address, alt, hidden, colspan, rowspan } = node;
  const attributes = { "data-n": n, "data-hidden": hidden, "data-kind": tag, title: address };
  if (tag === "img") return h("span", attributes, alt || t("picture"));
  if (tag === "a") return h("span", attributes, children.map(draw));
  // Headings stay out of the dashboard's own outline, by which screen readers find their way.
  if (/^h\d$/.test(tag)) return h("div", attributes, children.map(draw));
  return h(tag, { ...attributes, colSpan: colspan, rowSpan: rowspan }, children.map(draw));
}

/** Describes an element, or the part of it whose `text` was selected. */
function targetOf(element, text = "") {
  const isPicture = element.dataset.kind === "img";
  const preview = isPicture ? element.title : text || element.innerText;
  const parent = element.parentElement.closest("[data-n]");
  return {
    element: Number(element.dataset.n),
    text,
    preview: preview.replace(/\s+/g, " ").trim().slice(0, MAX_PREVIEW_LENGTH),
    isPicture,
    wider: parent && (() => targetOf(parent)),
  };
}

/** A drag over some words means just those. A click means the whole element. */
function clickedTarget(event, pane) {
  const selection = getSelection();
  const text = selection.toString().trim();
  const around = text ? selection.getRangeAt(0).commonAncestorContainer : event.target;
  const element = (around instanceof Element ? around : around.parentElement).closest("[data-n]");
  return element && pane.contains(element) ? targetOf(element, text) : null;
}

/** Returns the next or the previous of the elements that have a text of their own. */
function neighbour(pane, number, step) {
  const hasText = (node) => node instanceof Text && node.data.trim() !== "";
  const candidates = [...pane.querySelectorAll("[data-n]")].filter((each) =>
    [...each.childNodes].some(hasText),
  );
  if (step > 0) return candidates.find((each) => Number(each.dataset.n) > (number ?? -1));
  return candidates.findLast((each) => Number(each.dataset.n) < number);
}

/**
 * `picks` are the values that have names, and `target` is the one that is pointed at now.
 * It calls `onPoint(target, isChosen)`. The arrow keys only move the target, and Enter chooses it.
 */
export function StoredPage({ page, picks, target, onPoint }) {
  const pane = useRef();
  // A page has thousands of elements, so they are drawn once, and marked directly.
  const content = useMemo(() => page.outline.children.map(draw), [page, language.value]);
  const find = (number) => pane.current.querySelector(`[data-n="${number}"]`);

  useLayoutEffect(() => {
    const names = new Map(); // By element. Several values may be parts of one.
    for (const { element, field } of picks) names.set(element, [...(names.get(element) ?? []), field]);
    if (target) names.set(target.element, ["?"]);
    const elements = [...names.keys()].map(find).filter(Boolean);
    for (const element of elements) element.dataset.field = names.get(Number(element.dataset.n)).join(", ");
    return () => elements.forEach((element) => element.removeAttribute("data-field"));
  });

  // With no style sheet, a site's menus can fill several screens above its headline.
  useEffect(() => {
    const headline = pane.current.querySelector('[data-kind="h1"]');
    if (headline) pane.current.scrollTop = headline.offsetTop - pane.current.clientHeight / 4;
  }, [page]);

  function onClick(event) {
    const clicked = clickedTarget(event, pane.current);
    if (clicked) onPoint(clicked, true);
  }

  function onKeyDown(event) {
    if (event.key === "Enter" && target) {
      event.preventDefault();
      onPoint(target, true);
    }
    const step = ARROW_KEY_STEPS[event.key];
    const next = step && neighbour(pane.current, target?.element, step);
    if (!next) return;
    event.preventDefault();
    next.scrollIntoView({ block: "nearest" });
    onPoint(targetOf(next), false);
  }

  const description = t("The stored page. Click a value, or move with the arrow keys and press Enter.");
  return html`
    <div
      class="card stored"
      ref=${pane}
      lang=${page.language}
      tabindex="0"
      role="group"
      aria-label=${description}
      onClick=${onClick}
      onKeyDown=${onKeyDown}
    >
      ${content}
    </div>
  `;
}
