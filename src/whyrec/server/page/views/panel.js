// The controls beside the list: who is shopping, what they need, like and care about, and filters.

import { capital, fill, h, icon, isNarrow, number } from "../dom.js";
import { actions, nameOf, removable, VERBS } from "../items.js";
import { chip, textForm } from "../layout.js";
import { itemSearch } from "../search.js";
import { mark, state, toggled, update, watch } from "../state.js";
import { customerControls } from "./customer.js";

const ASPECTS_OFFERED = 16;
const MANY_VALUES = 20;
const REPEATS = { exclude: "New to them", include: "New and bought before", only: "Buy again" };

export function panel(shop) {
  const section = (title, content) => h("section", null, h("h2", null, title), content);
  const aspects = shop.aspects.slice(0, ASPECTS_OFFERED).map(({ aspect }) => aspect);
  return h(
    "aside.panel",
    { "aria-label": "Shopper and filters" },
    section("Who is shopping?", customerControls(shop.samples)),
    section("What do they need?", need()),
    section("Likes and dislikes", likes()),
    aspects.length > 0 && section("I care about…", cares(aspects)),
    filters(shop.facets),
  );
}

function need() {
  const words = { label: "A need", placeholder: "Light, and not noisy", verb: "Find" };
  const element = textForm(words, (text) => update({ need: text }));
  return watch(element, ["need"], () => (element.elements.text.value = state.need));
}

function likes() {
  const search = itemSearch("Search for an item", (entry) => [
    h("span", { dir: "auto" }, nameOf(entry)),
    actions(entry, ["liked", "disliked"]),
  ]);
  const marks = (list) =>
    state[list].map((item) => {
      const remove = () => {
        mark(list, item);
        search.querySelector("input").focus();
      };
      return removable(`li.${list}`, item, `the ${list} items`, remove, icon(VERBS[list]));
    });
  return [search, watch(h("ul.marked"), ["liked", "disliked"], (self) => fill(self, marks("liked"), marks("disliked")))];
}

function cares(aspects) {
  // An address may name an aspect that is not among the most discussed.
  const chips = [...new Set([...aspects, ...state.cares])].map((aspect) =>
    chip(capital(aspect), "cares", () => state.cares.includes(aspect), () => update({ cares: toggled("cares", aspect) })),
  );
  return h(".chips", null, chips);
}

/** Tie a control to one of the state's values. */
function bound(control, key) {
  control.addEventListener("change", () => update({ [key]: control.value }));
  return watch(control, [key], () => (control.value = state[key]));
}

/** Tie a control to the start of a filter, such as "price<=", which its value completes. */
function boundToFilter(control, start) {
  control.addEventListener("change", () => {
    const others = state.where.filter((test) => !test.startsWith(start));
    update({ where: control.value ? [...others, start + control.value] : others });
  });
  return watch(control, ["where"], () => (control.value = state.where.find((test) => test.startsWith(start))?.slice(start.length) ?? ""));
}

const field = (name, control) => h(".field", null, h("span", { "aria-hidden": true }, name), control);
const option = (value, label = value) => h("option", { value }, label);

function facet({ attribute, values, total, min, max }) {
  const name = capital(attribute);
  if (min !== null) {
    const end = (word, placeholder, comparison) =>
      boundToFilter(h("input", { type: "number", step: "any", "aria-label": `${name} ${word}`, placeholder }), attribute + comparison);
    return field(name, h(".inline", null, end("from", min, ">="), h("span", null, "to"), end("up to", max, "<=")));
  }
  if (!values.length) return null;
  const any = values.length > MANY_VALUES ? `Any of ${number(total ?? values.length)}` : "Any";
  const options = values.map((value) => option(value));
  if (total > values.length) {
    // The service lists only the commonest values, so the others are typed.
    const input = h("input", { "aria-label": name, placeholder: any, list: `values-${attribute}` });
    return [field(name, boundToFilter(input, `${attribute}=`)), h("datalist", { id: `values-${attribute}` }, options)];
  }
  return field(name, boundToFilter(h("select", { "aria-label": name }, option("", any), options), `${attribute}=`));
}

function filters(facets) {
  const repeats = h("select", { "aria-label": "Items" }, Object.entries(REPEATS).map(([value, label]) => option(value, label)));
  const variety = h("input", { type: "range", min: 0, max: 1, step: 0.1, "aria-label": "Variety" });
  const active = watch(h("span.badge"), ["where"], (self) => (self.textContent = state.where.length || ""));
  return h(
    "details.filters",
    { open: isNarrow() ? null : "" },
    h("summary", null, h("h2", null, "Filters"), active),
    field("Items", bound(repeats, "repeats")),
    facets.map(facet),
    field("Variety", bound(variety, "variety")),
  );
}
