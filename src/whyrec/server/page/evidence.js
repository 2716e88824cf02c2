// How the evidence is drawn: counts and their bars, quotes, points and reasons.

import { address } from "./address.js";
import { capital, counted, day, dotted, h, markedText, number, stars } from "./dom.js";

const FULL_BAR = 10;
const SIDES = [
  ["complaints", "Complaint: "],
  ["neutral", "Remark: "],
  ["praise", "Praise: "],
];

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

export const mostOf = (tallies) => Math.max(...tallies.map(({ praise, complaints }) => praise + complaints));

/** With `source`, which holds parameters of the quotes view, each count links to the sentences behind it. */
export function counts({ praise, complaints }, source) {
  const side = (name, sentiment, count, words) => {
    if (!count) return h("span", null, words);
    return source ? h(`a.${name}`, { href: address("/quotes", { ...source, sentiment }) }, words) : h(`span.${name}`, null, words);
  };
  return h(
    "p.counts",
    null,
    side("praise", 1, praise, `${number(praise)} praise`),
    side("complaints", -1, complaints, counted(complaints, "complaint")),
  );
}

export function quote(found, ...notes) {
  const [tone, label] = SIDES[found.sentiment + 1];
  return h(`blockquote.quote.${tone}`, null, h("span.unseen", null, label), h("q", { dir: "auto" }, markedText(found)), notes);
}

export const quotes = (list) => list.map((found) => quote(found));

/** A quote, with the stars and the date of its review. */
export function datedQuote(found) {
  const note = dotted(stars(found.rating), found.date && day(found.date));
  return quote(found, note && h("small", null, note));
}

/** A heading with its counts, its bar and its quotes. */
export function opinion(title, tally, source, quoted) {
  const head = h(".aspect-head", null, h("h3", { dir: "auto" }, capital(title)), counts(tally, source));
  return h(".aspect", null, head, bar(tally), quotes(quoted));
}

export const sourceOfPoint = (item, point) => ({ item, point: point.key, label: point.label });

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

export const headline = (found) => found.headline && h("p.headline", { dir: "auto" }, found.headline);
