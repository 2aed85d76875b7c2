// Puts the page into English or Chinese. English is the source, and is shown for whatever has no translation.

import { SavedStore } from "../state/store.js";
import { translateSentence } from "./sentences.js";
import { PAGE_TEXTS, WORDS } from "./zh-page.js";

function browserLanguage() {
  const known = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag));
  return known?.toLowerCase().startsWith("zh") ? "zh" : "en";
}

/** It follows the browser until the person has used the switch. */
export const language = new SavedStore(localStorage, "language/1", browserLanguage());

function markDocument() {
  document.documentElement.lang = language.value === "zh" ? "zh-CN" : "en";
}
markDocument();
language.subscribe(markDocument);

/**
 * Translates one of the page's own texts, and fills in its `{placeholders}`. Give the text as a literal, so
 * that the tests can find it. In "{count} page(s)", the "(s)" goes by the count.
 */
export function t(english, values = {}) {
  const template = (language.value === "zh" && PAGE_TEXTS[english]) || english;
  const ending = values.count === 1 ? "" : "s";
  return template.replaceAll("(s)", ending).replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name];
    return typeof value === "number" ? value.toLocaleString("en") : value;
  });
}

/** Translates one of the product's fixed words, such as a state, a gear or a page class. */
export function word(english) {
  return language.value === "zh" && Object.hasOwn(WORDS, english) ? WORDS[english] : english;
}

/** Translates a sentence that the server wrote. It is not for crawled text. */
export function sentence(english) {
  return language.value === "zh" ? (translateSentence(english)?.text ?? english) : english;
}
