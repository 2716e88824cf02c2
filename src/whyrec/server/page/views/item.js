// One item: what its reviews say, why it scores as it does for the shopper, and what goes with it.

import { go } from "../address.js";
import { get } from "../api.js";
import { capital, h, number } from "../dom.js";
import { bar, counts, headline, mostOf, opinion, quotes, reasons, sourceOfPoint } from "../evidence.js";
import { actions, attributeText, itemLink, nameOf, standing } from "../items.js";
import { box, heading, periodForm } from "../layout.js";
import { load, loaded, unfoldingList } from "../loading.js";
import { shopper, state, watch } from "../state.js";
import { itemQuestion } from "./ask.js";

const POINTS_AT_FIRST = 10;
const RELATED = 5;

export async function itemView({ id: item, since, until }) {
  const profile = await get("item", { item, since, until });
  const period = { since, until };
  const facts = Object.entries({ id: item, ...profile.attributes }).map(([name, value]) => [
    h("dt", null, capital(name)),
    h("dd", null, attributeText(value)),
  ]);
  const summary = profile.summary.map((sentence) => h("li", null, h("q", { dir: "auto" }, sentence)));
  const aspects = profile.aspects.map((tally) => opinion(tally.aspect, tally, { item, aspect: tally.aspect, ...period }, []));
  const dates = periodForm(period, (chosen) => go("/item", { id: item, ...chosen }));
  const evidence = [
    summary.length > 0 && box("In short", h("ul.summary", null, summary)),
    profile.reviews > 0 && box("Ask its reviews", itemQuestion(item)),
    h("section.box", null, h(".title-row", null, h("h2", null, "What reviewers say"), dates), points(profile, period)),
    aspects.length > 0 && box("By the shop’s aspects", h(".aspects", null, aspects)),
  ];
  const context = [
    box("Details", h("dl", null, facts)),
    watch(h("section.box"), ["user", "liked", "disliked"], (self) => load(self, () => explanation(item))),
    box("Similar items", related("similar", { item })),
    box("Goes with it in a cart", related("together", { items: item })),
  ];
  return [
    h(".title-row", null, heading(nameOf(profile), standing(profile)), actions(profile)),
    h(".item-page", null, h("div", null, evidence), h("div", null, context)),
  ];
}

function points({ item, points }, period) {
  if (!points.length) return h("p.silent", null, `No clear praise or complaints were found${period.since || period.until ? " in this period" : ""}.`);
  const row = (point) => {
    const title = h("h3", { dir: "auto" }, point.label, point.main_fault && h("span.tag", null, "Main fault"));
    const tally = h(".aspect", null, title, bar(point, mostOf(points)), counts(point, { ...sourceOfPoint(item, point), ...period }));
    return h("li.aspect-row", null, tally, h(".aspect", null, quotes(point.quotes)));
  };
  return unfoldingList("ol", points, row, POINTS_AT_FIRST);
}

async function explanation(item) {
  const title = h("h2", null, `For ${state.user || "you"}`);
  try {
    const found = await get("explanation", { ...shopper(), item });
    const place = found.rank ? `Number ${number(found.rank)} on the list.` : "Not on the list: seen already, or not on sale.";
    return [title, headline(found), h("p.silent", null, place), reasons(found.reasons)];
  } catch (error) {
    return [title, refusal(error)];
  }
}

function related(route, parameters) {
  const links = ({ recommendations }) => {
    const rows = recommendations.map((entry) => h("li", null, itemLink(entry), actions(entry, ["compared"])));
    return rows.length ? h("ul.links", null, rows) : h("p.silent", null, "None");
  };
  return loaded(() => get(route, { ...parameters, k: RELATED, preview: true }).then(links, refusal));
}

/** The service says why it cannot rank an item, such as one added since the fit. That is no failure. */
function refusal(error) {
  if (error.status !== 422) throw error;
  return h("p.silent", null, error.message);
}
