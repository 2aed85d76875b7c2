// Saves labels. Each is kept in the browser until the server has it, so that no key press is lost.

import { showConfirmation } from "./action.js";
import { needsSignIn, request } from "./api.js";
import { reloadPolled, sleep } from "./query.js";
import { SavedStore, Store, useStore } from "./store.js";

const SAVE_TIMEOUT_MS = 8000;
const RETRY_MS = 2000;
const REFUSED = 400;

/** The labels that are still to be sent, oldest first. Each is the body of its request. */
export const unsavedLabels = new SavedStore(localStorage, "unsaved-labels/1", []);
/** Why the last attempt to send them failed, or null. */
export const saveError = new Store(null);
/** The labels that this tab has saved, by URL. They are newer than a list that was loaded before. */
const savedLabels = new Store({});
let isSaving = false;

async function save(label) {
  const response = await request("label", { body: label, timeoutMs: SAVE_TIMEOUT_MS });
  savedLabels.set({ ...savedLabels.value, [label.url]: { ...label, savedAt: Date.now() / 1000 } });
  // The person may have chosen another class for the page meanwhile, and that is still to be sent.
  const isSent = (each) => each.url === label.url && each.page_class === label.page_class;
  unsavedLabels.set(unsavedLabels.value.filter((each) => !isSent(each)));
  showConfirmation(response.said);
}

/** Tries each label once, and returns the last error or null. */
async function saveEachOnce() {
  let lastError = null;
  for (const label of unsavedLabels.value) {
    try {
      await save(label);
    } catch (error) {
      lastError = error;
      // A label that is refused holds up no other. Any other error would come again for each.
      if (error.status !== REFUSED) break;
    }
  }
  return lastError;
}

async function saveAll() {
  if (isSaving) return;
  isSaving = true;
  while (unsavedLabels.value.length > 0) {
    if (!needsSignIn.value) saveError.set(await saveEachOnce());
    if (saveError.value || needsSignIn.value) await sleep(RETRY_MS);
    else reloadPolled();
  }
  saveError.set(null);
  isSaving = false;
}

/** `junkChance` is the reader's probability of junk. If it is not given, the server looks it up. */
export function labelPage(url, pageClass, junkChance) {
  const others = unsavedLabels.value.filter((label) => label.url !== url);
  unsavedLabels.set([...others, { url, page_class: pageClass, junk_chance: junkChance }]);
  saveAll();
}

/** Returns a page's latest label, or null. `loaded` is the one that the server gave at `loadedAt`. */
export function useLabel(url, loaded, loadedAt) {
  const unsaved = useStore(unsavedLabels).find((label) => label.url === url);
  const saved = useStore(savedLabels)[url];
  if (unsaved) return { ...unsaved, isUnsaved: true };
  if (saved?.savedAt > loadedAt) return saved;
  return loaded ?? null;
}

// This sends what an earlier visit has left.
saveAll();
