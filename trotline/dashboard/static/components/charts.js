// Charts of values over time.
//
// Each is an SVG of 100 by 100 units that is stretched to fill its box, with y = 0 at the top. The labels
// around it are ordinary text, so that they are not stretched too.

import { compactNumber, localTime, number, percent } from "../format.js";
import { html } from "../html.js";
import { t, word } from "../language/translate.js";
import { Store, useStore } from "../state/store.js";

const SIZE = 100;
const STRETCHED_SVG = { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" };
const ROUND_MULTIPLES = [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10];
const MAX_SERIES_WITH_SHADING = 2;
const ARROW_KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

// An interval chart spans at least this much time, and its scale reaches at least this interval.
const MIN_SPAN_SECONDS = 60;
const MIN_TOP_INTERVAL_SECONDS = 10;
const INTERVAL_MARGIN = 10; // This leaves room above the line, and for the refusal marks below it.

// The time that the person is pointing at, or null. All charts share it, so that they can be compared.
const cursor = new Store(null);

/** Rounds up to a number that reads well on an axis. */
function roundUp(value) {
  const powerOfTen = 10 ** Math.floor(Math.log10(value));
  return powerOfTen * ROUND_MULTIPLES.find((multiple) => multiple * powerOfTen >= value);
}

function highestValue(points, series, stacked) {
  const heights = points.map((point) => {
    const values = series.map(({ name }) => point[name] ?? 0);
    return stacked ? values.reduce((sum, value) => sum + value) : Math.max(...values);
  });
  return Math.max(...heights);
}

/** Splits a list of vertices where nothing was measured, and at its nulls, where the series has no value. */
function splitAtGaps(vertices) {
  const segments = [[]];
  for (const vertex of vertices) {
    if (!vertex || vertex.isAfterGap) segments.push([]);
    if (vertex) segments.at(-1).push(vertex);
  }
  return segments.filter((segment) => segment.length > 0);
}

function polyline(vertices) {
  const coordinates = vertices.map(({ x, y }) => `${x.toFixed(2)} ${y.toFixed(2)}`);
  return `M${coordinates.join("L")}`;
}

/** The first vertex is repeated, so that a segment of a single vertex shows as a dot. */
function linePath(segment) {
  return polyline([segment[0], ...segment]);
}

function areaPath(segment) {
  const lowerEdge = segment.map(({ x, baseY }) => ({ x, y: baseY })).reverse();
  return `${polyline([...segment, ...lowerEdge])}Z`;
}

/** Draws each series as a band of a stack, or else as a line. */
function seriesPaths(points, series, scale, stacked) {
  const bases = points.map(() => 0); // This is how high the stack has grown at each point.
  const paths = series.map(({ name, colour }, seriesIndex) => {
    const vertices = points.map((point, index) => {
      const value = point[name];
      if (value == null) return null;
      const base = bases[index];
      if (stacked) bases[index] += value;
      return {
        x: scale.x(point.at),
        y: scale.y(base + value),
        baseY: scale.y(base),
        isAfterGap: point.after_gap,
      };
    });
    const segments = splitAtGaps(vertices);
    const area = segments.map(areaPath).join("");
    if (stacked) return html`<path class="band is-${colour}" d=${area} />`;

    const isShaded = seriesIndex === 0 && series.length <= MAX_SERIES_WITH_SHADING;
    const shade = isShaded && html`<path class="shade is-${colour}" d=${area} />`;
    const line = html`<path class="line is-${colour}" d=${segments.map(linePath).join("")} />`;
    return [shade, line];
  });
  // What comes last is drawn on top, and that should be the first series.
  return paths.reverse();
}

function nearestPoint(points, time) {
  const distance = (point) => Math.abs(point.at - time);
  return points.reduce((nearest, point) => (distance(point) < distance(nearest) ? point : nearest));
}

/** Returns the event handlers that move the cursor, by the pointer or by the arrow keys. */
function cursorHandlers(points, selectedPoint) {
  const start = points[0].at;
  const end = points.at(-1).at;
  return {
    onPointerLeave: () => cursor.set(null),
    onBlur: () => cursor.set(null),
    onPointerMove(event) {
      const box = event.currentTarget.getBoundingClientRect();
      const fraction = (event.clientX - box.left) / box.width;
      cursor.set(start + fraction * (end - start));
    },
    onKeyDown(event) {
      const step = ARROW_KEY_STEPS[event.key];
      if (!step) return;
      const neighbour = points[points.indexOf(selectedPoint) + step] ?? selectedPoint;
      cursor.set(neighbour.at);
    },
  };
}

function Legend({ series, point, format }) {
  const items = series.map(({ name, label, colour }) => {
    const value = point[name] == null ? "–" : format(point[name]);
    return html`<li class="is-${colour}">${label} <b>${value}</b></li>`;
  });
  return html`<ul class="legend">${items}</ul>`;
}

/**
 * Draws `points`, each of which has a time `at` and a value for each series.
 * Each of `series` has the `name` of its value, a `label` and a `colour`.
 *
 *   stacked      The series are piled on one another.
 *   isFraction   The values lie between 0 and 1, and are shown as percentages.
 *   minTop       The y axis reaches at least this value.
 *   emptyText    This is shown while there is nothing to draw.
 */
export function TimeChart({ title, points, series, stacked, isFraction, minTop = 1, emptyText }) {
  const cursorTime = useStore(cursor);
  const pointsWithValues = points.filter((point) => series.some(({ name }) => point[name] != null));
  if (points.length < 2 || pointsWithValues.length === 0) {
    return html`
      <figure class="card">
        <figcaption>${title}</figcaption>
        <p class="blank">${emptyText ?? t("Nothing yet")}</p>
      </figure>
    `;
  }

  const start = points[0].at;
  const end = points.at(-1).at;
  const top = isFraction ? 1 : roundUp(Math.max(highestValue(points, series, stacked), minTop));
  const scale = {
    x: (time) => (SIZE * (time - start)) / (end - start),
    y: (value) => SIZE * (1 - value / top),
  };
  const selectedPoint = cursorTime ? nearestPoint(points, cursorTime) : pointsWithValues.at(-1);
  const isLatest = selectedPoint === points.at(-1) && !cursorTime;
  const cursorX = scale.x(selectedPoint.at);
  const description = t("{title}, over time. The arrow keys show earlier values.", { title });
  const formatAxis = isFraction ? percent : compactNumber;

  return html`
    <figure class="card">
      <figcaption>${title}${!isLatest && html`<time>${localTime(selectedPoint.at)}</time>`}</figcaption>
      <${Legend} series=${series} point=${selectedPoint} format=${isFraction ? percent : number} />
      <div class="plot">
        <div class="scale">${[top, top / 2, 0].map((value) => html`<span>${formatAxis(value)}</span>`)}</div>
        <svg
          ...${STRETCHED_SVG}
          ...${cursorHandlers(points, selectedPoint)}
          tabindex="0"
          role="img"
          aria-label=${description}
        >
          ${[0, SIZE / 2, SIZE].map((y) => html`<line class="grid" x1="0" x2=${SIZE} y1=${y} y2=${y} />`)}
          ${seriesPaths(points, series, scale, stacked)}
          ${cursorTime && html`<line class="pointer" x1=${cursorX} x2=${cursorX} y1="0" y2=${SIZE} />`}
        </svg>
        <div class="times"><time>${localTime(start)}</time><time>${localTime(end)}</time></div>
      </div>
    </figure>
  `;
}

/** Lists the gears in order, with no gear twice in a row, for screen readers. */
function describeGears(changes) {
  const gears = [];
  for (const { gear } of changes) {
    if (gear !== gears.at(-1)) gears.push(gear);
  }
  return t("Gears: {gears}", { gears: gears.map(word).join(t(", then ")) });
}

/**
 * Draws a site's interval over time on a logarithmic scale, coloured by gear, with a mark at each refusal.
 * `history` is the API's `shifts`: a row for each change of the gear, the interval or the count of refusals.
 */
export function IntervalChart({ history, now }) {
  const changes = history.map(([at, gear, interval, refusals]) => ({ at, gear, interval, refusals }));
  const start = Math.min(changes[0].at, now - MIN_SPAN_SECONDS);
  const longestInterval = Math.max(...changes.map((change) => change.interval), MIN_TOP_INTERVAL_SECONDS);
  const bottom = SIZE - INTERVAL_MARGIN;
  const height = SIZE - 2 * INTERVAL_MARGIN;
  const x = (time) => (SIZE * (Math.min(time, now) - start)) / (now - start);
  const y = (interval) => bottom - (height * Math.log1p(interval)) / Math.log1p(longestInterval);

  const steps = changes.map((change, index) => {
    const previous = changes[index - 1] ?? change;
    const until = changes[index + 1]?.at ?? now;
    const step = `M${x(change.at)} ${y(previous.interval)}V${y(change.interval)}H${x(until)}`;
    const dot = `M${x(change.at)} ${SIZE}h0`;
    const wasRefused = change.refusals > previous.refusals;
    return html`
      <path class="line is-${change.gear}" d=${step} />
      ${wasRefused && html`<path class="refusal" d=${dot} />`}
    `;
  });
  return html`
    <svg class="pace" ...${STRETCHED_SVG} role="img" aria-label=${describeGears(changes)}>${steps}</svg>
  `;
}
