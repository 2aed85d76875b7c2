// Translates the server's sentences, by matching them against English templates.
//
// The server does not translate them itself, because many are stored in Kafka as English text, as alerts
// and the details of failures are. In a template of zh-server.js:
//
//   {#name}   is a number,
//   {name}    is a text with no spaces, such as a URL,
//   {~name}   is any text, which is kept as it is,
//   {*name}   is a phrase, which is translated in turn,
//   {+name}   is a list of such phrases, with commas or semicolons between them,
//   (s)       is an optional plural ending.

import { WORDS } from "./zh-page.js";
import { SERVER_TEXTS } from "./zh-server.js";

const PLACEHOLDER = /\{([#~*+]?)(\w+)\}/g;
const PATTERNS = { "#": "[-+]?\\d[\\d,]*(?:\\.\\d+)?%?", "": "\\S+?", "~": ".*?", "*": ".+?", "+": ".+?" };
// Matching a longer text could take a noticeable time.
const MAX_LENGTH = 3000;
const MAX_CACHED = 5000;

function compile([english, chinese]) {
  const kinds = {};
  const escaped = english.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(/\{\\([*+])/g, "{$1");
  const source = escaped.replaceAll("\\(s\\)", "s?").replace(PLACEHOLDER, (_, kind, name) => {
    kinds[name] = kind;
    return `(?<${name}>${PATTERNS[kind]})`;
  });
  const fixedLength = english.replace(PLACEHOLDER, "").length;
  return { regex: new RegExp(`^${source}$`), kinds, chinese, fixedLength };
}

// The template with the most fixed text is the surest match, so it is tried first.
const TEMPLATES = Object.entries(SERVER_TEXTS).map(compile);
TEMPLATES.sort((one, other) => other.fixedLength - one.fixedLength);
const cache = new Map();

function translatePhrase(english) {
  return translateSentence(english) ?? { text: english, isWhole: false };
}

function translateList(english) {
  const isSemicolons = english.includes("; ");
  const members = english.split(isSemicolons ? "; " : ", ").map(translatePhrase);
  const text = members.map((member) => member.text).join(isSemicolons ? "；" : "，");
  return { text, isWhole: members.every((member) => member.isWhole) };
}

function translatePart(kind, english) {
  if (kind === "*") return translatePhrase(english);
  if (kind === "+") return translateList(english);
  return { text: english, isWhole: true };
}

function fill({ kinds, chinese }, values) {
  let isWhole = true;
  const text = chinese.replace(PLACEHOLDER, (_, __, name) => {
    const part = translatePart(kinds[name], values[name]);
    isWhole &&= part.isWhole;
    return part.text;
  });
  return { text, isWhole };
}

/** Prefers a template whose phrases are all known. */
function bestTranslation(english) {
  if (Object.hasOwn(WORDS, english)) return { text: WORDS[english], isWhole: true };
  let firstPartial = null;
  for (const template of TEMPLATES) {
    const match = template.regex.exec(english);
    if (!match) continue;
    const translation = fill(template, match.groups);
    if (translation.isWhole) return translation;
    firstPartial ??= translation;
  }
  return firstPartial;
}

/** Returns the Chinese `text`, and whether it `isWhole` or has phrases left in English. Or returns null. */
export function translateSentence(english) {
  if (english.length > MAX_LENGTH) return null;
  const unindented = english.trimStart();
  if (cache.size > MAX_CACHED) cache.clear();
  if (!cache.has(unindented)) cache.set(unindented, bestTranslation(unindented));
  const translation = cache.get(unindented);
  const indent = english.slice(0, english.length - unindented.length);
  return translation && { ...translation, text: indent + translation.text };
}
