// The controls beside the list: who is shopping, what they like and care about, and filters.

import { get } from "./api.js";
import { button, capital, counted, fill, h, icon, number } from "./dom.js";
import { actions, itemLink, nameOf } from "./parts.js";
import { itemSearch } from "./search.js";
import { state, toggle, update, watch } from "./state.js";

const HISTORY_SHOWN = 50;
const ASPECTS_OFFERED = 16;

export function panel(shop) {
  const aspects = shop.aspects.slice(0, ASPECTS_OFFERED).map(({ aspect }) => aspect);
  return h(
    "aside.panel",
    { "aria-label": "Shopper and filters" },
    h("section", null, h("h2", null, "Who is shopping?"), customer(shop.samples)),
    h("section", null, h("h2", null, "Likes and dislikes"), likes()),
    aspects.length > 0 && h("section", null, h("h2", null, "I care about…"), cares(aspects)),
    filters(shop.facets),
  );
}

function chip(label, keys, isOn, onclick) {
  return watch(button(".chip", label, onclick), keys, (self) => self.setAttribute("aria-pressed", isOn()));
}

function customer(samples) {
  const input = h("input", {
    placeholder: "A customer’s id",
    "aria-label": "A customer’s id",
    autocomplete: "off",
    maxlength: 1000,
  });
  watch(input, ["user"], () => (input.value = state.user ?? ""));
  const onsubmit = (event) => {
    event.preventDefault();
    update({ user: input.value.trim() || null });
  };
  const choices = [...samples, null].map((user) =>
    chip(user ?? "New visitor", ["user"], () => state.user === user, () => update({ user })),
  );
  return [
    h("form.inline", { onsubmit }, input, h("button.button", null, "Show")),
    h(".chips", null, choices),
    watch(h("div"), ["user"], history),
  ];
}

async function history(element) {
  const user = state.user;
  // The list itself reports a failure.
  const rated = user === null ? [] : await get("history", { user }).catch(() => []);
  if (user !== state.user) return;
  const rows = rated.slice(-HISTORY_SHOWN).map((entry) => {
    const stars = entry.rating && `${number(Math.round(entry.rating * 10) / 10)} ★`;
    return h("li", null, itemLink(entry), h("span", null, stars));
  });
  const summary = h("summary", null, `${counted(rated.length, "item")} in their history`);
  fill(element, rows.length > 0 && h("details.history", null, summary, h("ul", null, rows)));
}

function likes() {
  const search = itemSearch("Search for an item", (entry) => [
    h("span", { dir: "auto" }, nameOf(entry)),
    actions(entry, ["liked", "disliked"]),
  ]);
  const marks = (list, verb) =>
    state[list].map((entry) => {
      const remove = () => {
        toggle(list, entry);
        search.querySelector("input").focus();
      };
      const label = { "aria-label": `Remove ${nameOf(entry)} from the ${list} items` };
      const name = h("span", { dir: "auto" }, nameOf(entry));
      return h(`li.${list}`, null, icon(verb), name, button(".bare", icon("close"), remove, label));
    });
  const marked = watch(h("ul.marked"), ["liked", "disliked"], (self) =>
    fill(self, marks("liked", "like"), marks("disliked", "dislike")),
  );
  return [search, marked];
}

function cares(aspects) {
  const chips = aspects.map((aspect) => {
    const isOn = () => state.cares.includes(aspect);
    const others = () => state.cares.filter((name) => name !== aspect);
    const flip = () => update({ cares: isOn() ? others() : [...others(), aspect] });
    return chip(capital(aspect), ["cares"], isOn, flip);
  });
  return h(".chips", null, chips);
}

/** A control for one test, such as "price<=". Its value completes the test. */
function bound(control, test) {
  control.addEventListener("change", () => update({ filters: { ...state.filters, [test]: control.value } }));
  return watch(control, ["filters"], () => (control.value = state.filters[test] ?? ""));
}

function facet({ attribute, values, min, max }) {
  const name = capital(attribute);
  if (min !== null) {
    const end = (word, value, test) => {
      const properties = { type: "number", step: "any", "aria-label": `${name} ${word}` };
      return bound(h("input", { ...properties, placeholder: value }), attribute + test);
    };
    const ends = [end("from", min, ">="), h("span", null, "to"), end("up to", max, "<=")];
    return h(".field", null, h("span", null, name), h(".inline", null, ends));
  }
  const options = [h("option", { value: "" }, "Any"), values.map((value) => h("option", { value }, value))];
  const select = bound(h("select", { "aria-label": name }, options), `${attribute}=`);
  return values.length > 0 && h("label.field", null, h("span", null, name), select);
}

function filters(facets) {
  const variety = h("input", { type: "range", min: 0, max: 1, step: 0.1 });
  variety.addEventListener("change", () => update({ diversity: Number(variety.value) }));
  watch(variety, ["diversity"], () => (variety.value = state.diversity));
  const active = watch(h("span.badge"), ["filters"], (self) => {
    self.textContent = Object.values(state.filters).filter(Boolean).length || "";
  });
  return h(
    "details.filters",
    { open: matchMedia("(min-width: 56rem)").matches ? "" : null },
    h("summary", null, h("h2", null, "Filters"), active),
    facets.map(facet),
    h("label.field", null, h("span", null, "Variety"), variety),
  );
}
