// Starts downloads, and remembers them until the person has seen how they ended.

import { Store } from "./store.js";

/** Each has the `id` and the `file_name` that the server gave it. */
export const downloads = new Store([]);

/** The browser fetches the file by itself, and so writes it to disk as it comes. */
export function startDownload(download) {
  const link = document.createElement("a");
  link.href = `download/${download.id}`;
  link.download = download.file_name;
  link.click();
  downloads.set([...downloads.value, download]);
}

export function forgetDownload(id) {
  downloads.set(downloads.value.filter((download) => download.id !== id));
}
