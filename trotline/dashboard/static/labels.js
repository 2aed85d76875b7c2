// The pages that the reader is least sure of, to label with one key each.

import { get, post } from "./api.js";
import { h } from "./dom.js";
import { counted, percent } from "./format.js";
import { badge, chosenCrawl, crawlChoice, empty, heading, noCrawl, outside } from "./parts.js";

const CLASSES = { c: "content", n: "nav-shell", j: "junk" };

async function press(page, desk, key) {
  const shown = desk.pages[desk.at];
  if (key === "b") desk.at = Math.max(desk.at - 1, 0);
  else if (shown && key === "s") desk.at += 1;
  else if (shown && Object.hasOwn(CLASSES, key)) {
    desk.at += 1;
    page.draw();
    try {
      const label = { url: shown.url, page_class: CLASSES[key], junk_chance: shown.probabilities.junk };
      page.say((await post("label", label)).said);
      shown.label = CLASSES[key];
    } catch (error) {
      page.say(error.message, true);
      desk.at = desk.pages.indexOf(shown);
    }
  }
  page.draw();
}

function card({ url, shown, title, language: lang, text, links, page_class: guess, probabilities, reasons, label }) {
  const chance = (name) =>
    h("div.meter", h("span", `${name} `, h("b", percent(probabilities[name]))), h(`progress.is-${name}`, { value: probabilities[name], "aria-label": name }));
  return h(
    "article.card",
    h("h2", { lang, "aria-live": "polite" }, title ?? "(no title)"),
    h("p", outside(url, shown)),
    h("div.chances", Object.values(CLASSES).map(chance)),
    h("p.dim", "Read as ", badge(guess), `, with ${counted(links, "link")}: ${reasons.join("; ")}.`, label && [" You labelled it ", badge(label)]),
    h("p.text", { key: url, lang, tabindex: 0 }, text || "(no text)"),
  );
}

export default {
  title: "Labels",
  still: true,
  keys: press,
  async load(page) {
    const crawl = chosenCrawl(page)?.id;
    if (crawl) page.values.crawl = crawl;
    return crawl ? { pages: await get("uncertain", { crawl }), at: 0 } : null;
  },
  draw(page, desk) {
    if (!desk || !chosenCrawl(page)) return noCrawl("Labels");
    const { pages, at } = desk;
    const button = ([key, label]) =>
      h("button", { "aria-keyshortcuts": key, onclick: () => press(page, desk, key) }, h("kbd", { "aria-hidden": "true" }, key), label);
    const more = h("button", { onclick: () => page.go({}) }, "Look for more");
    return [
      heading("Labels", crawlChoice(page)),
      at < pages.length
        ? [
            h("div.tools.keys", Object.entries({ ...CLASSES, s: "skip", b: "back" }).map(button), h("span.dim", `${at + 1} of ${pages.length}, least certain first`)),
            card(pages[at]),
          ]
        : empty(pages.length ? "That was the last of these. " : "No page is waiting for a label. ", more),
    ];
  },
};
