// A box that finds items as you type. Arrow keys move through the matches, and Escape closes them.

import { get } from "./api.js";
import { announce, counted, fill, h, icon } from "./dom.js";

const PAUSE_MS = 120;

/** `row` gives the content for one match. Enter in the box presses the first match's control. */
export function itemSearch(label, row) {
  const matches = h("ul.matches", { hidden: "" });
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    maxlength: 200,
  });
  let timer;
  let asked = 0;

  async function find() {
    clearTimeout(timer);
    const mine = ++asked;
    let rows;
    try {
      const found = await get("items", { q: input.value, k: 6 });
      rows = found.map((entry) => h("li", null, row(entry)));
      announce(`${counted(found.length, "item")} found`);
      if (!found.length) rows = h("li.none", null, "No item matches.");
    } catch (error) {
      rows = h("li.none", null, error.message);
    }
    if (mine === asked) fill(matches, rows).hidden = false;
  }

  function close() {
    clearTimeout(timer);
    asked += 1;
    matches.hidden = true;
  }

  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const first = (element) => element?.querySelector("a, button");
    if (event.key === "Escape" && !matches.hidden) {
      event.preventDefault();
      input.focus();
      close();
    } else if (event.key === "Enter" && event.target === input) {
      await find();
      if (!first(matches)) return;
      first(matches).click();
      input.select();
      close();
    } else if (step) {
      event.preventDefault();
      if (matches.hidden) await find();
      const rows = [...matches.children];
      const next = rows.findIndex((element) => element.contains(event.target)) + step;
      (next < 0 ? input : first(rows[next]))?.focus();
    }
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(find, PAUSE_MS);
  });
  input.addEventListener("click", find);
  // Safari does not focus a pressed button, and the matches would close before the click.
  matches.addEventListener("mousedown", (event) => event.preventDefault());
  const box = h(".search", { onkeydown }, icon("search"), input, matches);
  box.addEventListener("focusout", (event) => box.contains(event.relatedTarget) || close());
  box.clear = () => {
    input.value = "";
    input.focus();
    close();
  };
  return box;
}
