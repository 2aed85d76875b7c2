// Keyboard shortcuts.

import { useLayoutEffect } from "../html.js";

const TEXT_FIELDS = "textarea, input:not([type=checkbox], [type=radio])";

/** `actions` has a function for each key, in lower case. No key acts while the person is typing a text. */
export function useShortcuts(actions) {
  function onKeyDown(event) {
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    const key = event.key?.toLowerCase();
    if (hasModifier || event.target.matches(TEXT_FIELDS) || !Object.hasOwn(actions, key)) return;
    // A drop-down list that has the focus would take the key too, and jump to another of its options.
    event.preventDefault();
    if (!event.repeat) actions[key]();
  }

  useLayoutEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
