// A store is one value that several components show, and that may outlive them.

import { useLayoutEffect, useState } from "../html.js";

export class Store {
  #listeners = new Set();

  constructor(value) {
    this.value = value;
  }

  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  /** Returns a function that ends the subscription. */
  subscribe(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

/** A store that outlives a reload, in `localStorage` or `sessionStorage`. */
export class SavedStore extends Store {
  /** `key` ends with the version of the value's format. */
  constructor(storage, key, initialValue) {
    const read = () => JSON.parse(storage.getItem(key)) ?? initialValue;
    super(read());
    this.subscribe(() => storage.setItem(key, JSON.stringify(this.value)));
    addEventListener("storage", (event) => {
      const isFromAnotherTab = event.storageArea === storage && event.key === key;
      if (isFromAnotherTab) this.set(read());
    });
  }
}

/** Returns the store's value, and renders the component again whenever that changes. */
export function useStore(store) {
  const [, setRendered] = useState(store.value);
  useLayoutEffect(() => {
    const update = () => setRendered(store.value);
    // A child may have set it since this component was rendered.
    update();
    return store.subscribe(update);
  }, [store]);
  return store.value;
}
