// Charts over time. The drawing stretches to its box, and the labels around it are ordinary text.

import { h } from "./dom.js";
import { clock, compact, number, percent } from "./format.js";

let pointedAt = null; // a time, which all charts share

function roundUp(value, least) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, least)));
  return unit * [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= Math.max(value, least));
}

/** Splits at the gaps, where there is no value. */
function runs(spots) {
  const found = [[]];
  for (const spot of spots) spot ? found.at(-1).push(spot) : found.push([]);
  return found.filter((run) => run.length);
}

const through = (spots) => spots.map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).join("L");

function shapes(points, lines, { x, y, stacked }) {
  const floors = points.map(() => 0);
  return lines.map(({ name, colour }) => {
    const spots = points.map((point, at) => {
      if (point[name] == null) return null;
      const floor = floors[at];
      if (stacked) floors[at] += point[name];
      return [x(point.at), y(floor + point[name]), y(floor)];
    });
    const area = (run) => `M${through([...run, ...run.map(([across, , floor]) => [across, floor]).reverse()])}Z`;
    return [
      (stacked || lines[0].name === name && lines.length < 3) &&
        h(`path.${stacked ? "band" : "shade"}.is-${colour}`, { d: runs(spots).map(area).join("") }),
      !stacked && h(`path.line.is-${colour}`, { d: runs(spots).map((run) => `M${through([run[0], ...run])}`).join("") }),
    ];
  }).reverse();
}

/** `lines` hold the name of a point's value, its label and its colour. */
export function chart(page, title, points, lines, { stacked, shares, least = 1, otherwise = "Nothing yet" } = {}) {
  const known = points.filter((point) => lines.some(({ name }) => point[name] != null));
  if (points.length < 2 || !known.length) return h("figure.card", { key: title }, h("figcaption", title), h("p.blank", otherwise));

  const heights = (point) => lines.map(({ name }) => point[name] ?? 0);
  const height = (point) => (stacked ? heights(point).reduce((a, b) => a + b) : Math.max(...heights(point)));
  const top = shares ? 1 : roundUp(Math.max(...points.map(height)), least);
  const [start, end] = [points[0].at, points.at(-1).at];
  const x = (at) => (100 * (at - start)) / (end - start);
  const y = (value) => 100 * (1 - value / top);

  const nearest = (at) => points.reduce((a, b) => (Math.abs(b.at - at) < Math.abs(a.at - at) ? b : a));
  const shown = pointedAt ? nearest(pointedAt) : known.at(-1);
  const point = (at) => ((pointedAt = at), page.draw());
  const plot = {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    tabindex: 0,
    role: "img",
    "aria-label": `${title}, over time. The arrow keys show earlier values.`,
    onpointerleave: () => point(null),
    onblur: () => point(null),
    onpointermove(event) {
      const box = event.currentTarget.getBoundingClientRect();
      point(start + ((end - start) * (event.clientX - box.left)) / box.width);
    },
    onkeydown(event) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) point((points[points.indexOf(shown) + step] ?? shown).at);
    },
  };
  const value = (name) => (shown[name] == null ? "–" : (shares ? percent : number)(shown[name]));
  return h(
    "figure.card",
    { key: title },
    h("figcaption", title, pointedAt && h("time", clock(shown.at))),
    h("ul.legend", lines.map(({ name, label = name, colour }) => h(`li.is-${colour}`, label, " ", h("b", value(name))))),
    h(
      "div.plot",
      h("div.scale", [top, top / 2, 0].map((each) => h("span", (shares ? percent : compact)(each)))),
      h(
        "svg",
        plot,
        [0, 50, 100].map((at) => h("line.grid", { x1: 0, x2: 100, y1: at, y2: at })),
        shapes(points, lines, { x, y, stacked }),
        pointedAt && h("line.pointer", { x1: x(shown.at), x2: x(shown.at), y1: 0, y2: 100 }),
      ),
      h("div.times", h("time", clock(start)), h("time", clock(end))),
    ),
  );
}

/** A site's interval over time, coloured by gear, with a mark at each refusal. */
export function paceChart(shifts, now) {
  const start = Math.min(shifts[0][0], now - 60);
  const top = Math.log1p(Math.max(...shifts.map(([, , interval]) => interval), 10));
  const x = (at) => (100 * (Math.min(at, now) - start)) / (now - start);
  const y = (interval) => 90 - (80 * Math.log1p(interval)) / top;
  const steps = shifts.map(([at, gear, interval, refusals], place) => {
    const [, , before, refusedBefore] = shifts[place - 1] ?? shifts[0];
    const d = `M${x(at)} ${y(before)}V${y(interval)}H${x(shifts[place + 1]?.[0] ?? now)}`;
    return [h(`path.line.is-${gear}`, { d }), refusals > refusedBefore && h("path.refusal", { d: `M${x(at)} 100h0` })];
  });
  const gears = shifts.map(([, gear]) => gear).filter((gear, at, all) => gear !== all[at - 1]);
  const label = `Gears: ${gears.join(", then ")}`;
  return h("svg.pace", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label }, steps);
}
