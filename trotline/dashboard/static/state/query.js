// Loads data for a component, and keeps it current.

import { useEffect, useState } from "../html.js";
import { queryString } from "./address.js";
import { request } from "./api.js";
import { Store, useStore } from "./store.js";

const POLL_INTERVAL_MS = 2000;
// A healthy server may take three seconds, while it waits for fresh figures from the broker.
const SLOW_MS = 4000;

const changeCount = new Store(0);

/** Has every polling query load at once, since the person has changed something. */
export function reloadPolled() {
  changeCount.set(changeCount.value + 1);
}

export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

async function waitForNextPoll() {
  await sleep(POLL_INTERVAL_MS);
  if (!document.hidden) return;
  await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/** Requests `path` once or again and again, and calls `update` with what changes, until `signal` aborts. */
async function load(path, { poll, body, timeoutMs }, signal, update) {
  while (!signal.aborted) {
    let data;
    const slowTimer = setTimeout(() => update({ isSlow: true }), SLOW_MS);
    try {
      data = await request(path, { body, signal, timeoutMs });
      update({ data, error: null, isSlow: false, loadedAt: Date.now() / 1000 });
    } catch (error) {
      update({ error, isSlow: false });
    }
    clearTimeout(slowTimer);

    const goesOn = typeof poll === "function" ? poll(data) : poll;
    if (!goesOn) return;
    await waitForNextPoll();
  }
}

/**
 * Returns `{ data, error, isSlow, isOutdated, loadedAt, reload }` for a route and its parameters. When
 * those change, the result is empty again. After an error, `data` is that of the last success, if any.
 * With no route, nothing is loaded.
 *
 * Options:
 *   poll        Whether to load it again every two seconds, or a function that tells from the data.
 *   watch       It loads again when this value changes. Until that has succeeded, it `isOutdated`.
 *   body        It posts this. That is for a question too large for a query string, never for a change.
 *   timeoutMs   How long to wait for an answer.
 */
export function useQuery(route, params = {}, options = {}) {
  const { poll, watch, body } = options;
  const path = route ? `${route}?${queryString(params)}` : null;
  const key = JSON.stringify([path, body]);
  const [latest, setLatest] = useState({});
  const [reloadCount, setReloadCount] = useState(0);
  const changes = useStore(changeCount);

  useEffect(() => {
    if (!path) return;
    const controller = new AbortController();
    function update(fields) {
      if (controller.signal.aborted) return;
      const watched = "data" in fields ? { watch } : {};
      setLatest((earlier) => ({ ...(earlier.key === key ? earlier : { key }), ...fields, ...watched }));
    }
    load(path, options, controller.signal, update);
    return () => controller.abort();
  }, [key, watch, reloadCount, poll === true && changes]);

  function reload() {
    setLatest((earlier) => ({ ...earlier, error: null }));
    setReloadCount(reloadCount + 1);
  }

  const result = latest.key === key ? latest : {};
  return { ...result, isOutdated: result.watch !== watch, reload };
}
