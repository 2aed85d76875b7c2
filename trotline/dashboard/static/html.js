// The view library: Preact, with htm for markup in place of JSX. `scripts/vendor` copies both.
//
// A string only ever becomes a text node or an attribute, never HTML, so text from crawled pages is safe.

import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export { h, render } from "./vendor/preact.js";
export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./vendor/hooks.js";

export const html = htm.bind(h);
