// The schemas that are being drafted, one for each crawl. They outlive a reload of this tab.
//
// A draft has a `match`, a `name`, and `picks`. A pick is a value that was pointed at:
//   page      Where the page's record is, as "partition:offset".
//   element   The number of the element in that page.
//   text      The part of its text that is meant, or "" for all of it.
//   preview   What the person saw of it.
//   field     The field's name.
//   type      The field's type.

import { SavedStore, useStore } from "./store.js";

const EMPTY_DRAFT = { match: "", name: "", picks: [] };
const drafts = new SavedStore(sessionStorage, "drafts/1", {});

/** Returns a crawl's draft, and the functions that change it. */
export function useDraft(crawlId) {
  const current = () => drafts.value[crawlId] ?? EMPTY_DRAFT;
  useStore(drafts);

  function update(fields) {
    drafts.set({ ...drafts.value, [crawlId]: { ...current(), ...fields } });
  }

  /** A field has one type, so the new pick's type goes for its earlier ones too. */
  function addPick(pick) {
    const isSame = (each) => ["page", "element", "text", "field"].every((key) => each[key] === pick[key]);
    const others = current().picks.filter((each) => !isSame(each));
    const retyped = others.map((each) => (each.field === pick.field ? { ...each, type: pick.type } : each));
    update({ picks: [...retyped, pick] });
  }

  function removePick(pick) {
    update({ picks: current().picks.filter((each) => each !== pick) });
  }

  return { ...current(), update, addPick, removePick, clear: () => update(EMPTY_DRAFT) };
}

/** A document, or a page that is gone, has no stored HTML to point at. */
export function canPointAt(record) {
  return !record.file && record.change !== "gone";
}

export function pageKey({ partition, offset }) {
  return `${partition}:${offset}`;
}

export function parsePageKey(key) {
  const [partition, offset] = key.split(":").map(Number);
  return { partition, offset };
}

/** Returns the draft as the server takes it. */
export function draftBody(crawlId, { match, picks }) {
  const keys = new Set(picks.map((pick) => pick.page));
  const pages = [...keys].map((key) => {
    const onPage = picks.filter((pick) => pick.page === key);
    const sent = onPage.map(({ field, type, element, text }) => ({ field, type, element, text }));
    return { ...parsePageKey(key), picks: sent };
  });
  return { crawl: crawlId, match, pages };
}
