// Tables, which turn into cards on a narrow screen.

import { html } from "../html.js";
import { t } from "../language/translate.js";

/** Each of `columns` has a `title`, a function `cell` that draws a row's value, and optionally a `kind`. */
export function Table({ columns, rows, keyOf }) {
  const headings = columns.map(({ title, kind }) => html`<th scope="col" class=${kind}>${title}</th>`);
  const bodyRows = rows.map((row, index) => {
    // A narrow screen has no row of headings, so each cell carries its own.
    const cells = columns.map(
      ({ title, kind, cell }) => html`<td class=${kind} data-label=${title}>${cell(row)}</td>`,
    );
    return html`<tr key=${keyOf ? keyOf(row) : index}>${cells}</tr>`;
  });
  return html`
    <div class="card flush table">
      <table>
        <thead><tr>${headings}</tr></thead>
        <tbody>${bodyRows}</tbody>
      </table>
    </div>
  `;
}

/** Shows a value of an item. A list or an object is shown as JSON. */
export function Value({ value }) {
  if (value == null || value === "") return html`<span class="dim">${t("(empty)")}</span>`;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Returns a column for each of the fields' names. `itemOf` gives a row's item. */
export function itemColumns(names, itemOf) {
  return names.map((name) => ({
    title: name,
    kind: "wide",
    cell: (row) => html`<${Value} value=${itemOf(row)[name]} />`,
  }));
}
