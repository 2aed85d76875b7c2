// The view of the proposals and their evidence, where a person approves, rejects or revokes them.

import {
  Badge,
  Banner,
  Diff,
  Field,
  Heading,
  Loaded,
  Sentence,
  Sentences,
  ViewLink,
} from "../components/basics.js";
import { Button, Pager } from "../components/controls.js";
import { Table } from "../components/table.js";
import { localTime } from "../format.js";
import { html, useLayoutEffect, useState } from "../html.js";
import { sentence, t } from "../language/translate.js";
import { useAction, useHasJustChanged } from "../state/action.js";
import { setParams } from "../state/address.js";
import { useQuery } from "../state/query.js";

const EFFECT_INDENT = 4; // In the lines of a proposal's effect, the + or - follows this many spaces.

function describeOrigin({ origin, at }) {
  if (!at) return t("From {origin}", { origin: sentence(origin) });
  return t("From {origin}, at {time}", { origin: sentence(origin), time: localTime(at) });
}

function describeDecision({ action, by, at }) {
  const values = { by, time: localTime(at) };
  if (action === "approve") return t("Approved by {by}, at {time}", values);
  if (action === "reject") return t("Rejected by {by}, at {time}", values);
  return t("Revoked by {by}, at {time}", values);
}

/** Translates the lines of a diff. A schema's own lines are JSON, and stay as they are. */
function translateDiff({ kind, lines }) {
  return lines.map((line, index) => {
    if (kind === "schema" && index > 0) return line;
    const [, sign, text] = /^([-+]?)(.*)$/s.exec(line);
    return sign + sentence(text);
  });
}

function SchemaTest({ result, isHeldOut }) {
  const count = result.pages.length;
  const title = isHeldOut
    ? t("On {count} further page(s)", { count })
    : t("On {count} sample page(s)", { count });
  const values = (field) => html`
    ${field.values.map((value) => html`<div>${value}</div>`)}
    ${field.why_empty && html`<small>${t("Empty:")} <${Sentence} text=${field.why_empty} /></small>`}
  `;
  const columns = [
    { title: t("Field"), kind: "main", cell: ({ name }) => name },
    { title: t("Filled"), kind: "number", cell: (field) => t("{filled} of {of}", field) },
    { title: t("Values"), kind: "wide", cell: values },
  ];
  return html`
    <h3>${title}</h3>
    <${Table} columns=${columns} rows=${result.fields} />
    ${result.warnings.map((warning) => html`<p class="banner">${warning}</p>`)}
  `;
}

function Evidence({ evidence: { trial, held_out: heldOut, notes = [] }, effect = [], rulings }) {
  const decisions = rulings.map(
    (ruling) => html`<li>${describeDecision(ruling)}${ruling.why && `: ${ruling.why}`}</li>`,
  );
  const effectDiff = html`<${Diff} lines=${effect.map(translateEffect)} indent=${EFFECT_INDENT} />`;
  return html`
    ${trial && html`<${SchemaTest} result=${trial} />`}
    ${heldOut && html`<${SchemaTest} result=${heldOut} isHeldOut />`}
    ${notes.length > 0 && html`<h3>${t("Notes")}</h3><${Sentences} lines=${notes} />`}
    ${effect.length > 0 && html`<h3>${t("What it would change")}</h3>${effectDiff}`}
    ${decisions.length > 0 && html`<h3>${t("Decisions")}</h3><ul>${decisions}</ul>`}
  `;
}

/** An example of the effect is a page's fate in quotes, or its items, which are crawled text. */
function translateEffect(line) {
  if (!line.startsWith(" ".repeat(EFFECT_INDENT))) return sentence(line);
  return line.replace(/^( +[-+] )"(.*)"$/, (_, start, fate) => start + sentence(fate));
}

/** It is no form, because Enter in the box would then press a button, and decide by accident. */
function Decision({ proposal, isOutdated }) {
  const { id, hash, actions, compared_with: comparedWith } = proposal;
  const [why, setWhy] = useState("");
  const { send, isBusy } = useAction();
  const hasNewMeaning = useHasJustChanged(`${actions} ${comparedWith}`);
  const labels = { approve: t("Approve"), reject: t("Reject"), revoke: t("Revoke") };

  async function decide(action) {
    if (await send("rule", { id, hash, compared_with: comparedWith, action, why })) setWhy("");
  }
  const buttons = actions.map(
    (action) => html`
      <${Button}
        class=${action === "approve" ? "primary" : null}
        isBusy=${isBusy}
        isOff=${isOutdated || hasNewMeaning}
        onClick=${() => decide(action)}
      >
        ${labels[action]}
      <//>
    `,
  );
  return html`
    <div class="tools decision">
      <${Field} label=${t("Why (optional)")}>
        <input value=${why} onInput=${(event) => setWhy(event.target.value)} />
      <//>
      ${buttons}
    </div>
  `;
}

function ProposalCard({ proposal, row, isOutdated }) {
  const [firstComparedWith] = useState(proposal.compared_with);
  const hasNewComparison =
    proposal.compared_with !== firstComparedWith && proposal.actions.includes("approve");
  const notice = t("What is active has changed since you opened this. The difference below is the new one.");
  return html`
    <article class="card" aria-busy=${isOutdated}>
      <h2>${sentence(proposal.what)} <${Badge} name=${proposal.state} /></h2>
      <p class="dim">${describeOrigin(row ?? proposal)}<small>SHA-256 ${proposal.hash}</small></p>
      ${hasNewComparison && html`<${Banner}>${notice}<//>`}
      <${Diff} lines=${translateDiff(proposal)} />
      <${Evidence} ...${proposal} />
      <${Decision} proposal=${proposal} isOutdated=${isOutdated} />
    </article>
  `;
}

function ProposalLink({ row, params }) {
  const isOpen = row.id === params.id;
  return html`
    <${ViewLink} view="proposals" params=${{ ...params, id: row.id }} aria-current=${isOpen ? "true" : null}>
      <span>
        ${sentence(row.what)}
        <small>${row.id} · ${describeOrigin(row)}</small>
        ${row.last_ruling && html`<small>${describeDecision(row.last_ruling)}</small>`}
      </span>
      <${Badge} name=${row.state} />
    <//>
  `;
}

function Review({ list, params }) {
  const { proposals, drifts, rulings } = list;
  // The choice goes into the address, so that a new proposal never slips under a person's click.
  const id = params.id ?? proposals[0].id;
  useLayoutEffect(() => {
    if (!params.id) setParams({ id });
  }, [params.id]);

  // A proposal's effect takes a while to compute. It changes with any decision, and with new evidence.
  const row = proposals.find((each) => each.id === id);
  const query = useQuery("proposal", { id }, { watch: `${rulings} ${row?.at}` });
  const draw = (proposal) =>
    html`<${ProposalCard} key=${id} proposal=${proposal} row=${row} isOutdated=${query.isOutdated} />`;
  return html`
    ${drifts.map((line) => html`<${Banner}><${Sentence} text=${line} /><//>`)}
    <div class="review">
      <div class="stack">
        <nav class="card flush" aria-label=${t("Proposals")}>
          ${proposals.map((each) => html`<${ProposalLink} key=${each.id} row=${each} params=${params} />`)}
        </nav>
        <${Pager} paging=${list} total=${t("{count} proposal(s)", { count: list.matching })} />
      </div>
      <div class="stack"><${Loaded} query=${query}>${draw}<//></div>
    </div>
  `;
}

export function Proposals({ params }) {
  const query = useQuery("proposals", { page: params.page }, { poll: true });
  return html`
    <${Heading} title=${t("Proposals")} />
    <${Loaded} query=${query}>${(list) => html`<${Review} list=${list} params=${params} />`}<//>
  `;
}
