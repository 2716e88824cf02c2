// The list of recommendations, which follows the panel beside it.

import { post } from "./api.js";
import { announce, button, capital, counted, h } from "./dom.js";
import { panel } from "./panel.js";
import { actions, bar, counts, heading, itemLink, load, notice, quotesOn, reasons } from "./parts.js";
import { BLANK, shopper, state, update, watch } from "./state.js";

const INPUTS = ["user", "liked", "disliked", "cares", "filters", "diversity"];
const AT_A_TIME = 10;
const MOST = 100;

export function recommendView(shop) {
  const results = h("section.results", { "aria-label": "Recommendations" });
  const reset = button(".button", "Start over", () => update(BLANK));
  const show = (k) => load(results, () => list(k, () => more(k)), reset);
  async function more(shown) {
    await show(shown + AT_A_TIME);
    results.querySelectorAll(".card h2 a")[shown]?.focus({ preventScroll: true });
  }
  return h(".split", null, panel(shop), watch(results, INPUTS, () => show(AT_A_TIME)));
}

async function list(k, more) {
  const where = Object.entries(state.filters).flatMap(([test, value]) => (value ? [test + value] : []));
  const asked = { ...shopper(), k, where, cares_about: state.cares, diversity: state.diversity };
  const answer = await post("recommendations", asked);
  const found = answer.recommendations;
  announce(counted(found.length, "recommendation"));
  if (!found.length) {
    const clear = where.length > 0 && button(".button", "Clear the filters", () => update({ filters: {} }));
    const why = clear ? "No item passes all of these filters." : "This shopper has seen every item.";
    return [title(answer), notice("Nothing to recommend", why, clear)];
  }
  return [
    title(answer),
    h("ol.cards", null, found.map(card)),
    found.length === k && k < MOST && button(".button.more", "Show more", more),
  ];
}

function title({ user, personalised }) {
  if (personalised) {
    const words = "Why each item is here, and what its reviewers praise and complain of.";
    return heading(user === null ? "Picked for you" : `Picked for ${user}`, words);
  }
  const unknown = user !== null && `There is no history for ${user}. `;
  return heading("Popular and well liked", unknown, "Choose a customer, or like an item, to make this list personal.");
}

function card(found) {
  const aspects = found.aspects.map((tally) =>
    h(
      ".aspect",
      null,
      h(".aspect-head", null, h("h3", null, capital(tally.aspect)), counts(tally)),
      bar(tally),
      quotesOn(tally.aspect, found.quotes),
    ),
  );
  return h(
    "li.card",
    null,
    h("header", null, h("span.rank", null, `${found.rank}`), h("h2", null, itemLink(found)), actions(found)),
    reasons(found.reasons),
    aspects.length ? h(".aspects", null, aspects) : h("p.silent", null, "No reviewer has given an opinion of it yet."),
  );
}
