// Content that comes from the service: waiting, failure, and lists that come a page at a time.

import { button, fill, focus, h } from "./dom.js";

const latest = new WeakMap();

export function notice(title, words, ...controls) {
  return h(".notice", null, h("h2", null, title), h("p", null, words), controls);
}

/**
 * Fill `element` with what `build` gives. A failure offers another try, and any `remedies`.
 * Of calls that overlap, the last one wins, and only that one resolves to true.
 */
export async function load(element, build, ...remedies) {
  const call = Symbol();
  latest.set(element, call);
  element.ariaBusy = "true";
  if (!element.children.length) fill(element, h(".skeleton", null, h("span.unseen", null, "Loading")));
  let content;
  try {
    content = await build();
  } catch (error) {
    const again = button(".button", "Try again", () => load(element, build, ...remedies));
    content = notice("That did not work", error.message, again, remedies);
    content.role = "alert";
  }
  if (latest.get(element) !== call) return false;
  const hadFocus = element.contains(document.activeElement);
  fill(element, content).ariaBusy = "false";
  if (hadFocus) focus(element.querySelector("h1, a, button"));
  return true;
}

/** An element that fills itself, so that its failure leaves the rest of the view standing. */
export function loaded(build) {
  const element = h("div");
  load(element, build);
  return element;
}

/**
 * A list with a "Show more" button. `first` is its first page, and `next(offset)` gives the others.
 * A page is `{rows, more}`: its elements, and whether there are any after them.
 */
export function pagedList(selector, first, next) {
  const list = h(selector, null, first.rows);
  const showMore = () => footer.ariaBusy === "true" || load(footer, extend);
  const control = button(".button", "Show more", showMore);
  const footer = h(".more", null, first.more && control);
  async function extend() {
    const { rows, more } = await next(list.children.length);
    list.append(...rows);
    if (footer.contains(document.activeElement)) focus(rows[0]?.querySelector("a, button") ?? rows[0]);
    return more && control;
  }
  return [list, footer];
}

/** The same, for rows that are all at hand. */
export function unfoldingList(selector, entries, row, firstCount, step = 10) {
  const page = (from, count) => ({ rows: entries.slice(from, from + count).map(row), more: from + count < entries.length });
  return pagedList(selector, page(0, firstCount), (offset) => page(offset, step));
}
