// One item: what its reviews say, why it scores as it does for the shopper, and what is like it.

import { get } from "./api.js";
import { capital, counted, h, number } from "./dom.js";
import { actions, bar, counts, heading, itemLink, load, mostOf, nameOf, notice, quotesOn, reasons } from "./parts.js";
import { shopper, state, watch } from "./state.js";

export function standing({ rating, reviews, available }) {
  const stars = rating !== null && `★ ${rating.toFixed(1)}`;
  return [stars, counted(reviews, "review"), !available && "Unavailable"].filter(Boolean).join(" · ");
}

export function attributeText(value) {
  if (Array.isArray(value)) return value.join(", ");
  // A year takes no comma.
  return typeof value === "number" && value >= 10000 ? number(value) : `${value}`;
}

export async function itemView(shop, parameters) {
  const item = parameters.get("id");
  const [profile, similar] = await Promise.all([get("item", { item }), get("similar", { item, k: 5 })]);
  const box = (title, ...content) => h("section.box", null, h("h2", null, title), content);
  const facts = Object.entries(profile.attributes).map(([name, value]) => [
    h("dt", null, capital(name)),
    h("dd", null, attributeText(value)),
  ]);
  const alike = similar.recommendations.map((entry) =>
    h("li", null, itemLink(entry), actions(entry, ["compared"])),
  );
  const summary = profile.summary.map((sentence) => h("li", null, h("q", { dir: "auto" }, sentence)));
  const why = watch(h("div"), ["liked", "disliked"], (self) => load(self, () => explanation(item)));
  return [
    h(".title-row", null, heading(nameOf(profile), standing(profile)), actions(profile)),
    h(
      ".item-page",
      null,
      h("div", null, summary.length > 0 && box("In short", h("ul.summary", null, summary)), opinions(profile)),
      h(
        "div",
        null,
        box("Details", h("dl", null, h("dt", null, "Id"), h("dd", null, item), facts)),
        box(state.user === null ? "For you" : `For ${state.user}`, why),
        alike.length > 0 && box("Similar items", h("ul.links", null, alike)),
      ),
    ),
  ];
}

function opinions({ aspects, pros, cons }) {
  if (!aspects.length) return notice("No opinions yet", "No review of this item praises or faults any aspect.");
  const rows = aspects.map((tally) =>
    h(
      ".aspect-row",
      null,
      h(".aspect", null, h("h3", null, capital(tally.aspect)), bar(tally, mostOf(aspects)), counts(tally)),
      h(".aspect", null, quotesOn(tally.aspect, [...pros, ...cons])),
    ),
  );
  return h("section.box", null, h("h2", null, "Pros and cons"), rows);
}

async function explanation(item) {
  try {
    const found = await get("explanation", { ...shopper(), item });
    const place = found.rank ? `Number ${number(found.rank)} on the list.` : "Not on the list: seen already, or not on sale.";
    return [h("p", null, place), reasons(found.reasons)];
  } catch (error) {
    if (error.status === 422) return h("p", null, error.message);
    throw error;
  }
}
