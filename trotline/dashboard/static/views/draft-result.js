// What a draft gives on the crawl's pages, and the button that proposes it.

import { Banner, Field, Loaded, Sentence, Sentences, ViewLink } from "../components/basics.js";
import { Button, SettlingInput } from "../components/controls.js";
import { Table, itemColumns } from "../components/table.js";
import { html } from "../html.js";
import { t } from "../language/translate.js";
import { useAction } from "../state/action.js";
import { viewUrl } from "../state/address.js";
import { draftBody, pageKey } from "../state/drafts.js";
import { useQuery } from "../state/query.js";

function PageCell({ crawl, page }) {
  const remarks = [
    page.is_example && t("your example"),
    page.count !== 1 && t("{count} item(s)", { count: page.count }),
    page.count > page.items.length && t("the first {count} are shown", { count: page.items.length }),
    page.problem,
  ];
  const params = { crawl: crawl.id, record: pageKey(page) };
  return html`
    <${ViewLink} view="draft" params=${params} onClick=${() => scrollTo(0, 0)}>${page.shown}<//>
    <small>${remarks.filter(Boolean).join(t("; "))}</small>
  `;
}

function ItemTable({ crawl, pages, schema }) {
  // A page with no item still gets a row, since that is what the person most needs to see.
  const rows = pages.flatMap((page) => {
    const items = page.count > 0 ? page.items : [{}];
    return items.map((item, index) => ({ page, item, isFirst: index === 0 }));
  });
  const names = schema.fields.map(({ name }) => name);
  const pageCell = ({ page, isFirst }) => isFirst && html`<${PageCell} crawl=${crawl} page=${page} />`;
  const columns = [
    { title: t("Page"), kind: "main", cell: pageCell },
    ...itemColumns(names, ({ item }) => item),
  ];
  return html`
    <p class="dim">${t("If a value is wrong or missing, open its page and point at it there too.")}</p>
    <${Table} columns=${columns} rows=${rows} />
  `;
}

export function DraftResult({ crawl, draft }) {
  const body = draftBody(crawl.id, draft);
  const query = useQuery("draft", {}, { body });
  const { send, isBusy } = useAction();
  const result = query.data;
  const works = Boolean(result?.schema) && result.failures.length === 0;

  async function propose() {
    const proposal = await send("propose", { ...body, name: draft.name, schema: result.schema });
    if (!proposal) return query.reload();
    draft.clear();
    location.assign(viewUrl("proposals", { id: proposal.id }));
  }

  const draw = ({ schema, failures, notes, pages }) => html`
    ${failures.map((line) => html`<${Banner} tone="error"><${Sentence} text=${line} /><//>`)}
    ${notes.length > 0 && html`<div class="banner"><${Sentences} lines=${notes} /></div>`}
    ${
      schema &&
      html`
      <${ItemTable} crawl=${crawl} pages=${pages} schema=${schema} />
      <details>
        <summary>${t("The schema as JSON")}</summary>
        <pre tabindex="0">${JSON.stringify(schema, null, 2)}</pre>
      </details>
    `
    }
  `;
  return html`
    <section class="card">
      <h2>${t("What the draft gives")}</h2>
      <div class="tools propose">
        <${Field} label=${t("For URLs like")}>
          <${SettlingInput}
            value=${draft.match}
            spellcheck=${false}
            onSettle=${(match) => draft.update({ match: match.trim() })}
          />
        <//>
        <${Field} label=${t("Schema name")}>
          <input
            placeholder=${result?.name}
            value=${draft.name}
            onInput=${(event) => draft.update({ name: event.target.value })}
          />
        <//>
        <${Button} class="primary" isBusy=${isBusy} isOff=${!works} onClick=${propose}>${t("Propose it")}<//>
      </div>
      <${Loaded} query=${query}>${draw}<//>
    </section>
  `;
}
