// Sends the changes that a person asks for, and says what came of each.

import { useEffect, useRef, useState } from "../html.js";
import { request } from "./api.js";
import { reloadPolled, sleep } from "./query.js";
import { Store } from "./store.js";

const CONFIRMATION_MS = 6000;
// The second click of a double click comes within this time.
const DOUBLE_CLICK_MS = 900;

/** The message in the corner: `{ confirmation }`, `{ error, isInDoubt }` or null. */
export const toast = new Store(null);

/** A confirmation closes by itself. An error stays until it is closed or replaced. */
export async function showConfirmation(confirmation) {
  const shown = { confirmation };
  toast.set(shown);
  await sleep(CONFIRMATION_MS);
  if (toast.value === shown) toast.set(null);
}

/**
 * Returns `send(route, body)`, and whether it `isBusy`. It sends one change at a time, and only one for a
 * double click. `send` gives the server's response, or undefined if there is none.
 * Give `onlyReads` if the action changes nothing, as with a download.
 */
export function useAction({ onlyReads = false } = {}) {
  const [isBusy, setBusy] = useState(false);
  // State changes only with the next render, which a second click may come before.
  const isSending = useRef(false);

  async function send(route, body) {
    if (isSending.current) return undefined;
    isSending.current = true;
    setBusy(true);
    const doubleClick = sleep(DOUBLE_CLICK_MS);
    try {
      const response = await request(route, { body });
      if (response.said) showConfirmation(response.said);
      return response;
    } catch (error) {
      // A request that got no answer may still have arrived.
      toast.set({ error, isInDoubt: error.status === 0 && !onlyReads });
      return undefined;
    } finally {
      reloadPolled();
      doubleClick.then(() => {
        isSending.current = false;
        setBusy(false);
      });
    }
  }

  return { send, isBusy };
}

/** Is true for a moment after `value` changes. A button that has a new meaning must not act meanwhile. */
export function useHasJustChanged(value) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), DOUBLE_CLICK_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled !== value;
}
