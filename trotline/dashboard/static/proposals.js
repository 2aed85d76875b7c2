// What machines have proposed, with the evidence, for a person to rule on.

import { get } from "./api.js";
import { h } from "./dom.js";
import { clock, counted } from "./format.js";
import { address, badge, field, heading, lines, prose, submits, table } from "./parts.js";

const CHANGES = { "+": "added", "-": "removed", "@": "dim" };
const listed = (title, texts) => texts?.length > 0 && [h("h3", title), lines(texts)];
const difference = (texts, markAt) => h("pre", { tabindex: 0 }, texts.map((text) => h(`div.${CHANGES[text[markAt]] ?? ""}`, text)));

function trial(results, which) {
  if (!results) return null;
  const row = ({ name, filled, of, values, why_empty: whyEmpty }) =>
    h(
      "tr",
      h("td", h("b", name)),
      h("td.number", `${filled} of ${of}`),
      h("td.wide", values.map((value) => h("div", value)), whyEmpty && h("small", `Empty: ${whyEmpty}`)),
    );
  return [
    h("h3", `On ${counted(results.pages.length, which)}`),
    table(["Field", "#Filled", "Values"], results.fields.map(row)),
    results.warnings.map((warning) => h("p.banner", warning)),
  ];
}

function ruling(page, { id, hash, actions }) {
  const onsubmit = submits(async ({ action, why }, form) => (await page.change("rule", { id, hash, action, why })) && form.reset());
  const button = (action) =>
    h(action === "approve" ? "button.primary" : "button", { key: action, name: "action", value: action }, action[0].toUpperCase() + action.slice(1));
  // Enter in the field would press the first button, and a ruling must be meant.
  const onkeydown = (event) => event.key === "Enter" && !event.isComposing && event.preventDefault();
  return h("form.tools.ruling", { onsubmit }, field("Why (optional)", h("input", { name: "why", onkeydown })), actions.map(button));
}

function detail(page, proposal) {
  const { id, what, state, origin, at, hash, evidence, rulings } = proposal;
  const ruled = rulings.map(({ at, action, by, why }) => `${clock(at)}: ${action} by ${by}${why && `: ${why}`}`);
  return h(
    "article.card",
    { key: id },
    h("h2", what, " ", badge(state)),
    h("p.dim", `From ${origin}, at ${clock(at)}.`, h("small", `SHA-256 ${hash}`)),
    difference(proposal.lines, 0),
    trial(evidence.trial, "sample page"),
    trial(evidence.held_out, "further page"),
    listed("Notes", evidence.notes),
    proposal.effect?.length > 0 && [h("h3", "What it would change"), difference(proposal.effect, 4)],
    listed("Rulings", ruled),
    proposal.actions.length > 0 && ruling(page, proposal),
  );
}

export default {
  title: "Proposals",
  async load(page, earlier) {
    const list = await get("proposals");
    // What is shown stays, so that a new proposal never slips under a person's click.
    page.values.id ??= list.proposals[0].id;
    const { id } = page.values;
    const isSame = earlier?.shown.id === id && earlier.shown.state === list.proposals.find((each) => each.id === id)?.state;
    return { ...list, shown: isSame ? earlier.shown : await get("proposal", { id }) };
  },
  draw(page, { proposals, drifts, shown }) {
    const link = ({ id, state, what }) =>
      h("a", { key: id, href: address("proposals", { id }), "aria-current": id === shown.id && "true" }, h("span", what, h("small", id)), badge(state));
    return [
      heading("Proposals"),
      drifts.map((line) => h("p.banner", prose(line))),
      h("div.desk", h("nav.card.flush", { "aria-label": "Proposals" }, proposals.map(link)), detail(page, shown)),
    ];
  },
};
