// The best queued URLs with the parts of their scores, and the story of any URL.

import { get } from "./api.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { address, chosenCrawl, crawlChoice, empty, heading, noCrawl, outside, submits, table } from "./parts.js";

function whyForm(page, story) {
  const url = page.values.url;
  const input = h("input", { key: url, name: "url", value: url, required: true, "aria-label": "URL", placeholder: "Any URL: why was it fetched, or why not?" });
  return h(
    "section.card",
    h("form.tools.why", { onsubmit: submits((values) => page.go(values)) }, input, h("button.primary", "Ask why")),
    story && h("pre", { "aria-live": "polite", tabindex: 0 }, story.lines.join("\n")),
  );
}

function row(crawl, { url, shown, anchor, score, sum }) {
  return h(
    "tr",
    { key: url },
    h("td.main.link", anchor, h("small", outside(url, shown))),
    h("td.number", h("b", score.toFixed(2))),
    h("td.dim.wide", sum),
    h("td.actions", h("a", { href: address("queue", { crawl, url }), onclick: () => scrollTo(0, 0) }, "Why")),
  );
}

export default {
  title: "Queue",
  async load(page, earlier) {
    const [crawl, url] = [chosenCrawl(page)?.id, page.values.url];
    if (!crawl) return null;
    const ask = () => url && get("why", { crawl, url }).catch((error) => ({ lines: [error.message] }));
    const [frontier, story] = await Promise.all([get("frontier", { crawl }), earlier ? earlier.story : ask()]);
    return { crawl, story, ...frontier };
  },
  draw(page, data) {
    if (!data || !chosenCrawl(page)) return noCrawl("Queue");
    const { crawl, story, queued, urls, terms } = data;
    return [
      heading("Queue", crawlChoice(page)),
      whyForm(page, story),
      terms.length > 0 && h("ul.lines.card", terms.map((line) => h("li", line))),
      urls.length
        ? [
            h("h2", `The best ${number(urls.length)} of ${number(Math.max(queued, urls.length))} queued`),
            table(["Link", "#Score", "Its parts", ""], urls.map((each) => row(crawl, each))),
          ]
        : empty(queued ? "The workers have not listed their best URLs yet." : "Nothing is queued."),
    ];
  },
};
