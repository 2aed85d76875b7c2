// The frame: which view is shown, when it is loaded again, and what is said after a change.
// A view has a title, load(page) and draw(page, data). It is loaded at every beat unless it is `still`.

import alerts from "./alerts.js";
import { NeedsToken, get, post } from "./api.js";
import crawls from "./crawls.js";
import { h, show } from "./dom.js";
import { counted } from "./format.js";
import labels from "./labels.js";
import overview from "./overview.js";
import { address, field, heading, prose, submits } from "./parts.js";
import proposals from "./proposals.js";
import queue from "./queue.js";
import records from "./records.js";
import sites from "./sites.js";

const VIEWS = { overview, crawls, sites, queue, records, proposals, labels, alerts };
const BEAT_MS = 2000;
const [header, main, said] = ["header", "main", "#said"].map((each) => document.querySelector(each));
let name, data, trouble, isChanging, saidTimer;
let loads = 0;

const page = {
  cluster: null,
  values: {},
  draw,
  say,
  go(values) {
    history.replaceState(null, "", address(name, { ...page.values, ...values }));
    return arrive();
  },
  /** Returns whether it was done. */
  async change(route, values) {
    if (isChanging) return false;
    isChanging = true;
    try {
      say((await post(route, values)).said);
      await load(true);
      return true;
    } catch (error) {
      say(error.message, true);
      return false;
    } finally {
      isChanging = false;
    }
  },
};

function say(text, isError) {
  const close = () => show(said, []);
  clearTimeout(saidTimer);
  if (!isError) saidTimer = setTimeout(close, 6000);
  show(said, text && h(isError ? "p.error" : "p", h("span", prose(text)), h("button", { onclick: close }, "Close")));
}

function navigation({ pending, alerts, workers, broker, version, user }) {
  const counts = { proposals: pending, alerts };
  const link = ([each, view], at) =>
    h(
      "a",
      { href: address(each, { crawl: page.values.crawl }), "aria-current": each === name && "page", "aria-keyshortcuts": at + 1 },
      view.title,
      counts[each] > 0 && h("span.count", counts[each]),
      h("kbd", { "aria-hidden": "true" }, at + 1),
    );
  const oninput = (event) => localStorage.setItem("name", event.target.value);
  return [
    h("nav", Object.entries(VIEWS).map(link)),
    h(
      "div.about",
      field("Your name, for the audit", h("input", { value: localStorage.getItem("name"), placeholder: user, oninput })),
      h("p", `${counted(workers, "worker")} on ${broker}`),
      h("p", `Trotline ${version}`),
    ),
  ];
}

function warnings({ cluster }) {
  if (!cluster) return [];
  if (!cluster.broker_up) return [`The broker at ${cluster.broker} does not answer, so these figures are old.`];
  return [
    !cluster.workers && "No worker is running. `trotline worker` starts one.",
    cluster.bounds_differ && "The workers run with different bounds. `trotline status` lists them.",
  ];
}

function login() {
  const onsubmit = submits(({ token }) => {
    sessionStorage.setItem("token", token.replace(/[^!-~]/g, ""));
    load(true);
  });
  const input = h("input", { name: "token", type: "password", required: true, autofocus: true });
  const hint = sessionStorage.getItem("token") ? "That is not the token." : "The one that Trotline was started with.";
  return [heading("Sign in"), h("form.card.login", { onsubmit }, field("Token", input, hint), h("button.primary", "Sign in"))];
}

function draw() {
  const isOut = trouble instanceof NeedsToken;
  const brand = h("div.brand", h("img", { src: "static/icon.svg", alt: "" }), "Trotline");
  show(header, [brand, !isOut && page.cluster && navigation(page.cluster)]);
  if (isOut) return show(main, login());
  const banners = [trouble?.message, ...warnings(page)].map((text) => text && h("p.banner", { role: "alert" }, prose(text)));
  const waiting = [heading(VIEWS[name].title), !trouble && h("p.empty", "Loading…")];
  show(main, [banners, h("div", { key: name }, data === undefined ? waiting : VIEWS[name].draw(page, data))]);
}

async function load(isAsked) {
  const [turn, view] = [++loads, VIEWS[name]];
  try {
    page.cluster = await get("cluster");
    const loaded = view.still && !isAsked && data ? data : await view.load(page, isAsked ? undefined : data);
    if (turn === loads) [data, trouble] = [loaded, null];
  } catch (error) {
    if (turn === loads) trouble = error;
  }
  if (turn === loads) draw();
}

let asked = Promise.resolve();

function arrive() {
  const [path, values] = location.hash.slice(2).split("?");
  const wanted = Object.hasOwn(VIEWS, path) ? path : "overview";
  page.values = Object.fromEntries(new URLSearchParams(values));
  if (wanted !== name) {
    if (name) main.focus({ preventScroll: true });
    [name, data] = [wanted, undefined];
    document.title = `${VIEWS[name].title} · Trotline`;
    scrollTo(0, 0);
    draw();
  }
  return (asked = load(true));
}

addEventListener("hashchange", arrive);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, textarea, select")) return;
  const wanted = Object.keys(VIEWS)[event.key - 1];
  if (wanted) location.hash = address(wanted, { crawl: page.values.crawl });
  else if (data) VIEWS[name].keys?.(page, data, event.key.toLowerCase());
});
document.querySelector("#skip").onclick = () => main.focus();

for (arrive(); ; ) {
  await new Promise((wake) => setTimeout(wake, BEAT_MS));
  await asked;
  if (!document.hidden && !isChanging && !(trouble instanceof NeedsToken)) await load(false);
}
