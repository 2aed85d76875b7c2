// What surrounds every view: the sidebar, the warnings and the sign-in form.

import { localTime, timeZone } from "../format.js";
import { html } from "../html.js";
import { language, t } from "../language/translate.js";
import { viewUrl } from "../state/address.js";
import { hasToken, signIn, userName } from "../state/api.js";
import { useShortcuts } from "../state/keys.js";
import { useStore } from "../state/store.js";
import { Banner, ErrorText, Field, Heading, KeyHint, withInlineCode } from "./basics.js";

// Each request for the cluster has the server take new figures, which takes far less than this.
const MAX_AGE_SECONDS = 10;

function Brand() {
  const [other, name] = language.value === "zh" ? ["en", "English"] : ["zh", "中文"];
  return html`
    <div class="brand">
      <img src="static/icon.svg" alt="" />
      <span>Trotline</span>
      <button lang=${other} onClick=${() => language.set(other)}>${name}</button>
    </div>
  `;
}

function Navigation({ views, current, crawl, cluster }) {
  const urlOf = (view) => viewUrl(view.name, { crawl: view.isOfCrawl && crawl });
  const withKeys = views.filter((view) => view.key);
  useShortcuts(Object.fromEntries(withKeys.map((view) => [view.key, () => location.assign(urlOf(view))])));

  const counts = { proposals: cluster?.pending, alerts: cluster?.alerts };
  const links = views.map(
    (view) => html`
      <a href=${urlOf(view)} aria-current=${view === current ? "page" : null} aria-keyshortcuts=${view.key}>
        ${view.title}${counts[view.name] > 0 && html`<span class="count">${counts[view.name]}</span>`}
        ${view.key && html`<${KeyHint} name=${view.key} />`}
      </a>
    `,
  );
  return html`<nav>${links}</nav>`;
}

function About({ cluster }) {
  const name = useStore(userName);
  return html`
    <div class="about">
      <${Field} label=${t("Your name, for the audit")}>
        <input
          value=${name}
          placeholder=${cluster.user}
          onInput=${(event) => userName.set(event.target.value)}
        />
      <//>
      <p class="zone">${t("Times are in {zone}", { zone: timeZone() })}</p>
      <p>${t("{count} worker(s) on {broker}", { count: cluster.workers, broker: cluster.broker })}</p>
      <p>Trotline ${cluster.version}</p>
    </div>
  `;
}

export function Sidebar(props) {
  return html`
    <header>
      <${Brand} />
      <${Navigation} ...${props} />
      ${props.cluster && html`<${About} cluster=${props.cluster} />`}
    </header>
  `;
}

function isBrokerSilent(cluster) {
  return !cluster.broker_up || cluster.now - cluster.measured_at > MAX_AGE_SECONDS;
}

/** Takes the query for the cluster. */
export function hasOldFigures({ data, error, isSlow }) {
  return Boolean(error || isSlow || (data && isBrokerSilent(data)));
}

function warnings({ data: cluster, error, isSlow, loadedAt }) {
  if (!cluster) return isSlow && !error ? [t("Trotline does not answer.")] : [];
  if (error || isSlow) {
    const time = localTime(loadedAt);
    return [t("Trotline has not answered since {time}, so these figures are old.", { time })];
  }
  if (isBrokerSilent(cluster)) {
    const values = { broker: cluster.broker, time: localTime(cluster.measured_at ?? cluster.now) };
    return [t("The broker at {broker} has not answered since {time}, so these figures are old.", values)];
  }
  const messages = [];
  if (!cluster.workers) {
    messages.push(t("No worker is running. `trotline worker` starts one."));
  }
  if (cluster.bounds_differ) {
    messages.push(t("The workers run with different operator options. `trotline status` lists them."));
  }
  return messages;
}

export function Banners({ query }) {
  const firstError = !query.data && query.error;
  return html`
    <div class="banners">
      ${warnings(query).map((text) => html`<${Banner}>${withInlineCode(text)}<//>`)}
      ${firstError && html`<${Banner} tone="error"><${ErrorText} error=${firstError} /><//>`}
    </div>
  `;
}

export function SignIn() {
  function onSubmit(event) {
    event.preventDefault();
    signIn(event.target.elements.token.value);
  }
  const hint = hasToken() ? t("That is not the token.") : t("The one that Trotline was started with.");
  return html`
    <div class="frame">
      <header><${Brand} /></header>
      <main>
        <${Heading} title=${t("Sign in")} />
        <form class="card login" onSubmit=${onSubmit}>
          <${Field} label=${t("Token")} hint=${hint}>
            <input name="token" type="password" required ref=${takeFocus} />
          <//>
          <button class="primary">${t("Sign in")}</button>
        </form>
      </main>
    </div>
  `;
}

function takeFocus(element) {
  element?.focus();
}
