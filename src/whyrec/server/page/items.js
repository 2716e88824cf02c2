// An item's name, its link, and the buttons that like, dislike and compare it.

import { address } from "./address.js";
import { get } from "./api.js";
import { button, capital, counted, dotted, h, icon, number, toast } from "./dom.js";
import { removeButton } from "./layout.js";
import { mark, state, toggled, update, watch } from "./state.js";

export const VERBS = { liked: "like", disliked: "dislike", compared: "compare" };
const MOST_COMPARED = 2;
const names = new Map();

export function nameOf({ item, title }) {
  names.set(item, title ?? item);
  return names.get(item);
}

/** The name of an item that is known by its id alone, as those in an address are. */
export async function findName(item) {
  return names.get(item) ?? get("item", { item, sentences: 0 }).then(nameOf, () => item);
}

export function itemLink(entry) {
  return h("a.item-link", { href: address("/item", { id: entry.item }), dir: "auto" }, nameOf(entry));
}

export function standing({ rating, reviews, available }) {
  return dotted(rating !== null && `★ ${rating.toFixed(1)}`, counted(reviews, "review"), !available && "Unavailable");
}

export function attributeText(value) {
  if (Array.isArray(value)) return value.join(", ");
  // A year takes no comma.
  return typeof value === "number" && value >= 10000 ? number(value) : `${value}`;
}

export async function toggleCompared(item) {
  const chosen = toggled("compared", item);
  update({ compared: chosen.slice(-MOST_COMPARED) });
  if (chosen.length <= MOST_COMPARED) return;
  const [added, dropped] = await Promise.all([item, chosen[0]].map(findName));
  toast(`A comparison holds two items, so ${added} has replaced ${dropped}.`);
}

export function actions(entry, lists = Object.keys(VERBS)) {
  const controls = lists.map((list) => {
    const verb = capital(VERBS[list]);
    const press = () => (list === "compared" ? toggleCompared(entry.item) : mark(list, entry.item));
    const labels = { "aria-label": `${verb} ${nameOf(entry)}`, title: verb };
    const control = button(`.button.round.${list}`, icon(VERBS[list]), press, labels);
    return watch(control, [list], () => (control.ariaPressed = state[list].includes(entry.item)));
  });
  return h(".actions", null, controls);
}

/** A chosen item's name, with a button that takes it out of the choice. */
export function removable(selector, item, whence, remove, ...before) {
  const name = h("span", { dir: "auto", title: item }, "…");
  const control = removeButton("Remove", remove);
  findName(item).then((found) => {
    name.textContent = found;
    control.ariaLabel = `Remove ${found} from ${whence}`;
  });
  return h(selector, null, before, name, control);
}
