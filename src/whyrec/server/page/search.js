// A box that finds things as you type. Arrow keys move through the matches, and Escape closes them.

import { get } from "./api.js";
import { announce, fill, h, icon } from "./dom.js";
import { load, pagedList } from "./loading.js";

const PAUSE_MS = 120;
const AT_A_TIME = 6;

/**
 * `route` is searched, and `row` gives the content for one match. Enter only searches, unless
 * `onEnter(text, matches)` takes the text as the person's choice and returns true.
 */
export function searchBox({ label, route, row, onEnter }) {
  const matches = h(".matches", { hidden: "" });
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, autocomplete: "off", maxlength: 200 });
  const box = h(".search", { onkeydown }, icon("search"), input, matches);
  let timer;

  async function page(q, offset) {
    const found = await get(route, { q, k: AT_A_TIME + 1, offset });
    const rows = found.slice(0, AT_A_TIME).map((entry) => h("li", null, row(entry)));
    return { found, rows, more: found.length > AT_A_TIME };
  }

  /** Resolves to the matches, or to nothing if the search failed or a later one replaced it. */
  async function find() {
    clearTimeout(timer);
    const q = input.value.trim();
    let first;
    matches.hidden = false;
    const isLatest = await load(matches, async () => {
      first = await page(q, 0);
      announce(first.rows.length ? "Matches are listed below the box." : "Nothing matches.");
      return first.rows.length ? pagedList("ul", first, (offset) => page(q, offset)) : h("p.none", null, "Nothing matches.");
    });
    return isLatest && first?.found;
  }

  function close() {
    clearTimeout(timer);
    fill(matches).hidden = true;
  }

  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape" && !matches.hidden) {
      event.preventDefault();
      input.focus();
      close();
    } else if (event.key === "Enter" && event.target === input && !event.isComposing) {
      const text = input.value.trim();
      const found = await find();
      if (found && text && onEnter?.(text, found)) box.clear();
    } else if (step) {
      event.preventDefault();
      if (event.target === input) await find();
      const rows = [...matches.querySelectorAll("li, .more")];
      const next = rows.findIndex((element) => element.contains(event.target)) + step;
      (next < 0 ? input : rows[next]?.querySelector("a, button"))?.focus();
    }
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(find, PAUSE_MS);
  });
  input.addEventListener("click", find);
  // Safari does not focus a pressed button, so the matches would close before the click.
  matches.addEventListener("mousedown", (event) => event.preventDefault());
  // Focus that is only passing from "Show more" to a new row has arrived by the next task.
  box.addEventListener("focusout", () => setTimeout(() => box.contains(document.activeElement) || close()));
  box.clear = () => {
    input.value = "";
    input.focus({ preventScroll: true });
    close();
  };
  return box;
}

export const itemSearch = (label, row) => searchBox({ label, route: "items", row });
