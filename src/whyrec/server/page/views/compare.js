// Two items side by side, aspect by aspect.

import { address } from "../address.js";
import { get } from "../api.js";
import { button, capital, fill, h } from "../dom.js";
import { bar, counts, opinion, quotes, sourceOfPoint } from "../evidence.js";
import { attributeText, itemLink, nameOf, removable, standing, toggleCompared } from "../items.js";
import { heading, removeButton } from "../layout.js";
import { load, notice } from "../loading.js";
import { itemSearch } from "../search.js";
import { state, update, watch } from "../state.js";

const POINTS_SHOWN = 4;

export function compareView() {
  const search = itemSearch("Add an item to compare", (entry) =>
    button(".choice", [nameOf(entry), entry.title && h("small", null, entry.item)], () => {
      if (!state.compared.includes(entry.item)) toggleCompared(entry.item);
      search.clear();
    }),
  );
  const reset = button(".button", "Start over", () => update({ compared: [] }));
  return [
    h(".title-row", null, heading("Side by side", "What reviewers say of two items, aspect by aspect."), search),
    watch(h("div"), ["compared"], (self) => load(self, table, reset)),
  ];
}

async function table() {
  const items = await Promise.all(state.compared.slice(0, 2).map((item) => get("item", { item, sentences: 0 })));
  if (items.length < 2) {
    const words = items.length ? `Search for one to set beside ${nameOf(items[0])}.` : "Search above, or press the compare button on any card.";
    return notice(items.length ? "One more item" : "Choose two items", words);
  }
  const row = (name, cell) => h("tr", null, h("th", { scope: "row" }, capital(name)), items.map((item) => h("td", null, cell(item))));
  const attributes = new Set(items.flatMap((item) => Object.keys(item.attributes)));
  const mentions = new Map();
  for (const { aspect, praise, complaints } of items.flatMap((item) => item.aspects)) {
    mentions.set(aspect, (mentions.get(aspect) ?? 0) + praise + complaints);
  }
  const aspects = [...mentions.keys()].sort((a, b) => mentions.get(b) - mentions.get(a));
  const shareName = nameOf(items[0]) === nameOf(items[1]);
  return h(
    "table.comparison",
    null,
    h("thead", null, h("tr", null, h("td"), items.map((item) => columnHeading(item, shareName)))),
    h(
      "tbody",
      null,
      [...attributes].map((name) => row(name, (item) => attributeText(item.attributes[name] ?? "—"))),
      items.some((item) => item.points.length) && row("Main points", mainPoints),
      aspects.map((aspect) => row(aspect, (item) => aspectCell(item, aspect))),
    ),
  );
}

function columnHeading(profile, shareName) {
  const title = h("h2", null, itemLink(profile), shareName && ` (${profile.item})`);
  const remove = removeButton(`Remove ${title.textContent} from the comparison`, () => toggleCompared(profile.item));
  return h("th", { scope: "col" }, h(".title-row", null, title, remove), h("p", null, standing(profile)));
}

function mainPoints({ item, points }) {
  const shown = points.filter((point, place) => place < POINTS_SHOWN || point.main_fault);
  return h(".aspect", null, shown.map((point) => opinion(point.label, point, sourceOfPoint(item, point), [])));
}

function aspectCell({ item, aspects, mentioned, pros, cons }, aspect) {
  const tally = aspects.find((each) => each.aspect === aspect);
  if (!tally) return h("p.silent", null, mentioned.includes(aspect) ? "Mentioned, with no clear verdict" : "Not mentioned");
  const best = [pros, cons].flatMap((side) => side.find((quote) => quote.aspect === aspect) ?? []);
  return h(".aspect", null, counts(tally, { item, aspect }), bar(tally), quotes(best));
}

export function fillTray(tray) {
  const chosen = state.compared.map((item) => removable("li", item, "the comparison", () => toggleCompared(item)));
  const link = h("a.button.primary", { href: address("/compare") }, "Compare these");
  fill(tray, h("ul", null, chosen), chosen.length === 1 ? h("p", null, "Choose one more") : link).hidden = !chosen.length;
}
