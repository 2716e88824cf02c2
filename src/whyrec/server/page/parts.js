// Pieces that several views share.

import { button, capital, counted, fill, h, icon, number } from "./dom.js";
import { holds, toggle, watch } from "./state.js";

export const nameOf = (entry) => entry.title ?? entry.item;

export function itemLink(entry) {
  const href = `#/item?${new URLSearchParams({ id: entry.item })}`;
  return h("a.item-link", { href, dir: "auto" }, nameOf(entry));
}

export function actions(entry, lists = ["liked", "disliked", "compared"]) {
  const verbs = { liked: "like", disliked: "dislike", compared: "compare" };
  const controls = lists.map((list) => {
    const verb = capital(verbs[list]);
    const control = button(`.button.round.${list}`, icon(verbs[list]), () => toggle(list, entry), {
      "aria-label": `${verb} ${nameOf(entry)}`,
      title: verb,
    });
    return watch(control, [list], () => control.setAttribute("aria-pressed", holds(list, entry)));
  });
  return h(".actions", null, controls);
}

const FULL_BAR = 10;

/** Praise and complaints as one bar, which is full at `most` reviews. A few never fill it. */
export function bar({ praise, complaints }, most = praise + complaints) {
  const share = (count) => ({ "--share": count / Math.max(most, FULL_BAR) });
  return h(
    ".bar",
    { "aria-hidden": true },
    praise > 0 && h("span.praise", share(praise)),
    complaints > 0 && h("span.complaints", share(complaints)),
  );
}

export function counts({ praise, complaints }) {
  return h(
    "p.counts",
    null,
    h(praise ? "span.praise" : "span", null, `${number(praise)} praise`),
    h(complaints ? "span.complaints" : "span", null, counted(complaints, "complaint")),
  );
}

export const mostOf = (tallies) => Math.max(...tallies.map((t) => t.praise + t.complaints));

export function quote({ text, start, end, sentiment }) {
  // The service counts characters, and JavaScript's strings count halves of emoji.
  const part = (from, to) => Array.from(text).slice(from, to).join("");
  const words = start == null ? text : [part(0, start), h("mark", null, part(start, end)), part(end)];
  const [tone, label] = [["complaints", "Complaint: "], ["neutral", "Remark: "], ["praise", "Praise: "]][sentiment + 1];
  return h(
    `blockquote.quote.${tone}`,
    null,
    h("span.unseen", null, label),
    h("q", { dir: "auto" }, words),
  );
}

export const quotesOn = (aspect, quotes) => quotes.filter((q) => q.aspect === aspect).map(quote);

export function reasons(list) {
  // The remainder is many parts, so it has no bar to be measured against the single ones.
  const named = list.filter((reason) => reason.kind !== "other");
  const greatest = Math.max(...named.map((reason) => Math.abs(reason.contribution)), 1e-9);
  const digits = greatest < 0.02 ? 4 : 2;
  const rows = list.map(({ kind, text, contribution }) => {
    const size = Math.abs(contribution);
    return h(
      `li${contribution < 0 ? ".drag" : ""}${kind === "other" ? ".rest" : ""}`,
      null,
      h("span.weight", { "--share": kind === "other" ? 0 : size / greatest, "aria-hidden": true }),
      h("span.amount", null, size > 0 && (contribution < 0 ? "−" : "+") + size.toFixed(digits)),
      h("span", null, text),
    );
  });
  return h("ul.reasons", { "aria-label": "Why it is here" }, rows);
}

export function heading(title, ...notes) {
  return h(".heading", null, h("h1", { tabindex: -1, dir: "auto" }, title), h("p", null, notes));
}

export function notice(title, words, ...controls) {
  return h(".notice", null, h("h2", null, title), h("p", null, words), controls);
}

const latest = new WeakMap();

/** Fill `element` with what `build` gives, with states for waiting and failure. The last call wins. */
export async function load(element, build, ...remedies) {
  latest.set(element, build);
  element.setAttribute("aria-busy", true);
  if (!element.children.length) fill(element, h(".skeleton"), h(".skeleton"));
  const content = await build().catch((error) => {
    if (error.status === 401) return dispatchEvent(new Event("locked")) && null;
    const again = button(".button", "Try again", () => load(element, build, ...remedies));
    const failure = notice("That did not work", error.message, again, remedies);
    failure.setAttribute("role", "alert");
    return failure;
  });
  if (latest.get(element) !== build) return;
  const hadFocus = element.contains(document.activeElement);
  fill(element, content).setAttribute("aria-busy", false);
  if (hadFocus) element.querySelector("h1, button")?.focus({ preventScroll: true });
}
