// The form that starts a crawl. It has a field for each of the `settings` that the server declares.

import { Badge, Facts, Field } from "../components/basics.js";
import { Button, Select } from "../components/controls.js";
import { capitalize, number } from "../format.js";
import { html } from "../html.js";
import { sentence, t } from "../language/translate.js";
import { useAction } from "../state/action.js";
import { SavedStore, useStore } from "../state/store.js";

// The others are folded away.
const MAIN_OPTIONS = ["about", "avoid", "scope", "max_pages"];
// These lists are typed on one line, with commas. A member of any other list may itself have a comma.
const TERM_OPTIONS = ["about", "avoid"];
const EXAMPLES = { about: "batteries, 电池" };
const EMPTY_FORM = { urls: "", name: "", ifExists: "", options: {} };
// What was typed is kept while the person looks at another view, or reloads.
const typedForm = new SavedStore(sessionStorage, "start-form/1", EMPTY_FORM);

function optionLabel({ name, flag }) {
  const labels = {
    about: t("About"),
    avoid: t("Avoid"),
    like: t("Pages like these"),
    describe: t("Describe the topic"),
    scorer: t("Scorer"),
    scope: t("Scope"),
    include: t("Include"),
    exclude: t("Exclude"),
    max_pages: t("Page limit"),
    max_depth: t("Depth limit"),
    max_time: t("Time limit"),
    text: t("Text"),
    sitemaps: t("Sitemaps"),
    select: t("Select"),
    strip: t("Strip"),
    keep: t("Keep"),
    published_since: t("Published since"),
    revisit: t("Revisit"),
    documents: t("Documents"),
    render: t("Render"),
    wait_for: t("Wait for"),
    scroll: t("Scroll"),
  };
  return labels[name] ?? flag;
}

function choiceLabel(name, choice) {
  const labels = {
    scope: {
      seeds: t("The seeds only"),
      prefix: t("Under the seeds' paths"),
      host: t("The seeds' hosts"),
      site: t("The seeds' sites, with subdomains"),
      any: t("Anywhere"),
    },
    text: {
      main: t("Main text"),
      markdown: "Markdown",
      html: "HTML",
      body: t("All visible text"),
      none: t("No text"),
    },
    render: { never: t("Never"), auto: t("Pages that need it"), always: t("All pages") },
  };
  return labels[name]?.[choice] ?? choice;
}

function describeValue(setting, value) {
  if (setting.kind === "list") return value.join(", ");
  if (setting.kind === "switch") return value ? t("yes") : t("no");
  if (setting.kind === "choice") return choiceLabel(setting.name, value);
  if (value === 0) return t("no limit");
  if (setting.name === "max_time") return t("{count} s", { count: value });
  return typeof value === "number" ? number(value) : value;
}

/** Lists a crawl's scope and page limit, and the other options that are not at their defaults. */
export function OptionList({ settings, options }) {
  const shown = settings.filter(({ name, default: usual }) => {
    const isSet = JSON.stringify(options[name]) !== JSON.stringify(usual);
    return isSet || name === "scope" || name === "max_pages";
  });
  const entries = shown.map((setting) => [
    optionLabel(setting),
    describeValue(setting, options[setting.name]),
  ]);
  return html`<${Facts} values=${Object.fromEntries(entries)} />`;
}

/** Returns what the server takes for a field's value, or undefined if the field is blank. */
function parseValue({ name, kind }, typed) {
  if (kind === "switch" || typed === undefined) return typed;
  if (typed.trim() === "") return undefined;
  if (kind === "number") return Number(typed);
  if (kind !== "list") return typed.trim();
  const members = typed.split(TERM_OPTIONS.includes(name) ? /[,，、]/ : "\n");
  return members.map((member) => member.trim()).filter((member) => member !== "");
}

function OptionControl({ setting, value, onChange }) {
  const { name, kind, choices } = setting;
  const onInput = (event) => onChange(event.target.value);
  if (kind === "choice") {
    const options = choices.map((choice) => [choice, choiceLabel(name, choice)]);
    return html`<${Select} options=${options} value=${value ?? setting.default} onChoose=${onChange} />`;
  }
  if (kind === "switch") {
    const onToggle = (event) => onChange(event.target.checked);
    return html`<input type="checkbox" checked=${value ?? setting.default} onChange=${onToggle} />`;
  }
  if (kind === "number") {
    return html`
      <input type="number" min="0" placeholder=${setting.default} value=${value ?? ""} onInput=${onInput} />
    `;
  }
  if (kind === "list" && !TERM_OPTIONS.includes(name)) {
    return html`<textarea rows="1" placeholder=${t("One a line")} value=${value ?? ""} onInput=${onInput} />`;
  }
  return html`<input placeholder=${EXAMPLES[name]} value=${value ?? ""} onInput=${onInput} />`;
}

/** Says that the name is taken, and asks what to do. Neither choice is made beforehand. */
function ExistingCrawl({ crawl, settings, choice, onChoose }) {
  const isFinished = crawl.state === "finished";
  const choices = {
    add: isFinished
      ? t("Reopen it with these seeds. It keeps its own options, and fetches no page twice.")
      : t("Add these seeds to it. It keeps its own options."),
    replace: isFinished
      ? t("Start a new crawl that takes its name. Its records stay.")
      : t("End it, and start a new crawl that takes its name. Its records stay."),
  };
  const title = t("A crawl named {name} exists already.", { name: crawl.name });
  const radios = Object.entries(choices).map(
    ([value, text]) => html`
      <label class="choice">
        <input
          type="radio"
          name="if-exists"
          required
          checked=${choice === value}
          onChange=${() => onChoose(value)}
        />
        ${text}
      </label>
    `,
  );
  return html`
    <div class="banner existing">
      <b>${title} <${Badge} name=${crawl.state} /></b>
      <${OptionList} settings=${settings} options=${crawl.options} />
      ${radios}
    </div>
  `;
}

export function StartForm({ settings, crawls }) {
  const form = useStore(typedForm);
  const { send, isBusy } = useAction();
  const update = (fields) => typedForm.set({ ...typedForm.value, ...fields });
  const existing = crawls.find(({ name }) => name === form.name.trim());
  // If the name is taken and this page does not know it yet, the server refuses.
  const ifExists = (existing && form.ifExists) || "refuse";
  const isAdding = ifExists === "add";

  async function onSubmit(event) {
    event.preventDefault();
    const values = settings.map((setting) => [setting.name, parseValue(setting, form.options[setting.name])]);
    const options = isAdding ? {} : Object.fromEntries(values);
    const body = { urls: form.urls.split("\n"), name: form.name, options, if_exists: ifExists };
    if (await send("start", body)) typedForm.set(EMPTY_FORM);
  }

  function optionField(setting, hint) {
    const { name } = setting;
    const onChange = (value) => update({ options: { ...typedForm.value.options, [name]: value } });
    return html`
      <${Field} key=${name} label=${optionLabel(setting)} hint=${hint}>
        <${OptionControl} setting=${setting} value=${form.options[name]} onChange=${onChange} />
      <//>
    `;
  }

  const choosing = { choice: form.ifExists, onChoose: (choice) => update({ ifExists: choice }) };
  const main = settings.filter(({ name }) => MAIN_OPTIONS.includes(name));
  const more = settings.filter(({ name }) => !MAIN_OPTIONS.includes(name));
  const helpFor = ({ flag, help }) => html`<code>${flag}</code> ${capitalize(sentence(help))}`;
  return html`
    <form class="card start" onSubmit=${onSubmit}>
      <${Field} label=${t("Seed URLs, one a line")}>
        <textarea
          rows="2"
          required
          spellcheck=${false}
          placeholder="https://example.org/"
          value=${form.urls}
          onInput=${(event) => update({ urls: event.target.value })}
        />
      <//>
      <div class="fields">
        <${Field} label=${t("Name")}>
          <input
            placeholder=${t("After the first host")}
            value=${form.name}
            onInput=${(event) => update({ name: event.target.value, ifExists: "" })}
          />
        <//>
        ${!isAdding && main.map((setting) => optionField(setting))}
      </div>
      ${
        !isAdding &&
        html`<details>
        <summary>${t("More options")}</summary>
        <div class="fields more">${more.map((setting) => optionField(setting, helpFor(setting)))}</div>
      </details>`
      }
      ${existing && html`<${ExistingCrawl} crawl=${existing} settings=${settings} ...${choosing} />`}
      <div class="tools">
        <${Button} type="submit" class="primary" isBusy=${isBusy}>
          ${isAdding ? t("Add the seeds") : t("Start the crawl")}
        <//>
      </div>
    </form>
  `;
}
