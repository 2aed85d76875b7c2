// Numbers and times, as words.

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 });

export const compact = (value) => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 100) return `${number(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Takes seconds since the epoch, or an ISO timestamp. The date shows only if it is not today's. */
export function clock(at) {
  const time = new Date(typeof at === "number" ? 1000 * at : at);
  const full = time.toLocaleString("sv");
  return time.toDateString() === new Date().toDateString() ? full.slice(11) : full.slice(0, 16);
}
