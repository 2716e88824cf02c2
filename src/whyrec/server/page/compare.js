// Two items side by side, aspect by aspect.

import { get } from "./api.js";
import { button, capital, fill, h, icon } from "./dom.js";
import { attributeText, standing } from "./item.js";
import { bar, counts, heading, itemLink, load, nameOf, notice, quotesOn } from "./parts.js";
import { itemSearch } from "./search.js";
import { holds, state, toggle, update, watch } from "./state.js";

export function compareView() {
  const search = itemSearch("Add an item to compare", (entry) => {
    const choose = () => {
      if (!holds("compared", entry)) toggle("compared", entry);
      search.clear();
    };
    return button(".choice", nameOf(entry), choose);
  });
  const reset = button(".button", "Start over", () => update({ compared: [] }));
  return [
    h(".title-row", null, heading("Side by side", "What reviewers say of two items, aspect by aspect."), search),
    watch(h("div"), ["compared"], (self) => load(self, () => table(), reset)),
  ];
}

async function table() {
  const items = await Promise.all(state.compared.map(({ item }) => get("item", { item, sentences: 0 })));
  if (items.length < 2) {
    const words = items.length ? `Search for one to set beside ${nameOf(items[0])}.` : "Search above, or press the compare button on any card.";
    return notice(items.length ? "One more item" : "Choose two items", words);
  }
  const row = (name, cell) =>
    h("tr", null, h("th", { scope: "row" }, capital(name)), items.map((item) => h("td", null, cell(item))));
  const attributes = new Set(items.flatMap((item) => Object.keys(item.attributes)));
  const mentions = new Map();
  for (const { aspect, praise, complaints } of items.flatMap((item) => item.aspects)) {
    mentions.set(aspect, (mentions.get(aspect) ?? 0) + praise + complaints);
  }
  const aspects = [...mentions.keys()].sort((a, b) => mentions.get(b) - mentions.get(a));
  const heads = items.map((item) =>
    h("th", { scope: "col" }, h(".title-row", null, h("h2", null, itemLink(item)), remover(item)), h("p", null, standing(item))),
  );
  return h(
    "table.comparison",
    null,
    h("thead", null, h("tr", null, h("td"), heads)),
    h(
      "tbody",
      null,
      [...attributes].map((name) => row(name, (item) => attributeText(item.attributes[name] ?? "—"))),
      aspects.map((aspect) => row(aspect, (item) => opinion(item, aspect))),
    ),
  );
}

function opinion({ aspects, pros, cons }, aspect) {
  const tally = aspects.find((each) => each.aspect === aspect);
  if (!tally) return h("p.silent", null, "Not mentioned");
  return h(".aspect", null, counts(tally), bar(tally), quotesOn(aspect, [...pros, ...cons]));
}

function remover(entry) {
  const label = { "aria-label": `Remove ${nameOf(entry)} from the comparison` };
  return button(".bare", icon("close"), () => toggle("compared", entry), label);
}

export function fillTray(tray) {
  const chosen = state.compared.map((entry) => h("li", null, h("span", null, nameOf(entry)), remover(entry)));
  const next = chosen.length === 2 ? h("a.button.primary", { href: "#/compare" }, "Compare these") : h("p", null, "Choose one more");
  fill(tray, h("ul", null, chosen), next).hidden = !chosen.length || location.hash === "#/compare";
}
