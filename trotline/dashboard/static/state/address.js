// The page's address, such as "#/sites?words=example". It names the view and all that is chosen in it.

import { Store } from "./store.js";

function parseAddress() {
  const [viewName, ...query] = location.hash.slice("#/".length).split("?");
  return { viewName, params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export const address = new Store(parseAddress());
addEventListener("hashchange", () => address.set(parseAddress()));

/** Builds a query string, without the parameters that are empty. */
export function queryString(params) {
  const entries = Object.entries(params).filter(([, value]) => value || value === 0);
  return new URLSearchParams(entries).toString();
}

export function viewUrl(viewName, params = {}) {
  const query = queryString(params);
  return query ? `#/${viewName}?${query}` : `#/${viewName}`;
}

/** Changes some parameters of the address, with no new entry in the browser's history. */
export function setParams(changes) {
  const { viewName, params } = parseAddress();
  history.replaceState(null, "", viewUrl(viewName, { ...params, ...changes }));
  address.set(parseAddress());
}
