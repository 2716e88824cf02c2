// The list of recommendations, which follows the panel beside it.

import { get, post } from "../api.js";
import { announce, button, counted, focus, h, isNarrow } from "../dom.js";
import { headline, opinion, reasons, sourceOfPoint } from "../evidence.js";
import { actions, itemLink } from "../items.js";
import { heading } from "../layout.js";
import { load, notice, pagedList } from "../loading.js";
import { BLANK, shopper, state, update, watch } from "../state.js";
import { panel } from "./panel.js";

const AT_A_TIME = 10;

export function recommendView(shop) {
  const results = h("section.results", { "aria-label": "Recommendations" });
  const reset = button(".button", "Start over", () => update(BLANK));
  const aspects = shop.aspects.map(({ aspect }) => aspect);
  let shownFor;
  async function show() {
    const before = shownFor;
    shownFor = JSON.stringify([shopper(), state.need]);
    const isNewShopper = before !== undefined && before !== shownFor;
    if ((await load(results, () => list(aspects), reset)) && isNewShopper) reveal(results);
  }
  const inputs = Object.keys(BLANK).filter((key) => key !== "compared");
  return h(".split", null, panel(shop), watch(results, inputs, show));
}

/** Bring the top of a new list into sight. On a phone it lies below the panel. */
function reveal(results) {
  if (isNarrow()) focus(results.querySelector("h1"));
  if (isNarrow() || results.getBoundingClientRect().top < 0) results.scrollIntoView();
}

async function list(aspects) {
  const { cares, need, where, repeats, variety } = state;
  const asked = { ...shopper(), cares_about: cares, need: need || undefined, where, repeats, diversity: Number(variety) };
  async function page(offset) {
    // As a preview, the list does not count in the report. One item too many shows whether more follow.
    const answer = await post("recommendations", { ...asked, preview: true, k: AT_A_TIME + 1, offset });
    const rows = answer.recommendations.slice(0, AT_A_TIME).map((found) => card(found, aspects));
    return { answer, rows, more: answer.recommendations.length > AT_A_TIME };
  }
  const first = await page(0);
  const { unmatched = [] } = first.answer;
  const silence = unmatched.length > 0 && `No review or description speaks of “${unmatched.join("” or “")}”.`;
  const top = await title(first.answer, asked);
  announce(first.rows.length ? "The list has been updated." : "There is nothing to recommend.");
  if (!first.rows.length) return [top, nothing(asked, silence)];
  return [top, silence && h("p.caution", null, silence), pagedList("ol.cards", first, page)];
}

async function title({ personalised }, { user, liked, disliked, need }) {
  const marks = [liked.length && counted(liked.length, "like"), disliked.length && counted(disliked.length, "dislike")];
  const marked = marks.filter(Boolean).join(" and ");
  const words = [marked && `With ${marked} marked here. `, "Why each item is here, and what its reviewers praise and complain of."];
  if (need) return heading(`“${need}”${user && personalised ? `, for ${user}` : ""}`, words);
  if (personalised) return heading(`Picked for ${user ?? "you"}`, words);
  return heading("Popular and well liked", user ? await whyNotPersonal(user) : "Choose a customer, or like an item, to make this list personal.");
}

async function whyNotPersonal(user) {
  const history = await get("history", { user }).catch(() => null);
  if (history?.length === 0) return `There are no reviews or orders from ${user}.`;
  return `Nothing that ${user} has done can shape a list yet. An item that was added since the last fit counts after the next one.`;
}

function nothing({ where, need, repeats }, silence) {
  const say = (words, remedy, changes) => notice("Nothing to recommend", words, remedy && button(".button", remedy, () => update(changes)));
  if (silence) return say(silence, "Clear the need", { need: "" });
  if (where.length) return say("No item passes all of these filters.", "Clear the filters", { where: [] });
  if (repeats === "only") return say("This shopper has nothing to buy again.", "Show new items", { repeats: "exclude" });
  if (need) return say("No item that is left for this shopper meets that need.", "Clear the need", { need: "" });
  return say("This shopper has seen every item that is on sale.");
}

function card(found, aspects) {
  const { item, points } = found;
  // What the shopper asked for comes before the item's own points.
  const isWish = (name) => !aspects.includes(name) || found.reasons.some(({ kind, aspect }) => kind === "need" && aspect === name);
  const wanted = found.aspects.flatMap((tally) => {
    const { aspect } = tally;
    if (state.need && isWish(aspect)) return opinion(`“${aspect}”`, tally, null, found.quotes.filter((q) => q.aspect === aspect && !q.point));
    return state.cares.includes(aspect) ? opinion(`Everything on ${aspect}`, tally, { item, aspect }, []) : [];
  });
  const opinions = [...wanted, ...points.map((point) => opinion(point.label, point, sourceOfPoint(item, point), point.quotes))];
  return h(
    "li.card",
    null,
    h("header", null, h("span.rank", null, `${found.rank}`), h("h2", null, itemLink(found)), actions(found)),
    headline(found),
    reasons(found.reasons),
    opinions.length ? h(".aspects", null, opinions) : h("p.silent", null, "No clear praise or complaints were found."),
  );
}
