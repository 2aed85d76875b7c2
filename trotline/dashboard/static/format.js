// Formats numbers, times and words.

import { language, t } from "./language/translate.js";

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const MEBIBYTE = 1024 * 1024;

/** The larger a number is, the fewer decimals it gets. */
export function number(value) {
  let maximumFractionDigits = 0;
  if (value < 10) maximumFractionDigits = 2;
  else if (value < 100) maximumFractionDigits = 1;
  return value.toLocaleString("en", { maximumFractionDigits });
}

/** Writes 12345 as "12.3K", or as "1.23万". */
export function compactNumber(value) {
  return value.toLocaleString(language.value, { notation: "compact", maximumSignificantDigits: 3 });
}

export function percent(fraction) {
  return `${Math.round(100 * fraction)}%`;
}

export function size(bytes) {
  return bytes < MEBIBYTE ? `${number(bytes / 1024)} KiB` : `${number(bytes / MEBIBYTE)} MiB`;
}

export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function duration(seconds) {
  if (seconds < 100) return t("{count} s", { count: number(seconds) });
  if (seconds < 2 * HOUR) return t("{count} min", { count: Math.round(seconds / MINUTE) });
  return t("{count} h", { count: (seconds / HOUR).toFixed(1) });
}

/** Takes seconds since the epoch, or an ISO timestamp, and gives "2026-12-25 08:00:00" in local time. */
export function fullLocalTime(at) {
  // This is the form that the Swedish locale writes.
  return new Date(typeof at === "number" ? 1000 * at : at).toLocaleString("sv");
}

/** Gives the date only if it is not today's, and the seconds only if it is. */
export function localTime(at) {
  const [date, time] = fullLocalTime(at).split(" ");
  const isToday = fullLocalTime(Date.now() / 1000).startsWith(date);
  return isToday ? time : `${date} ${time.slice(0, "08:00".length)}`;
}

export function timeZone() {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}
