// What customers praise and complain of most, across the whole shop.

import { address } from "../address.js";
import { get } from "../api.js";
import { capital, h, number, percent } from "../dom.js";
import { bar, counts } from "../evidence.js";
import { itemLink } from "../items.js";
import { box, heading } from "../layout.js";
import { notice, unfoldingList } from "../loading.js";
import { itemSearch } from "../search.js";

const ASPECTS_RANKED = 8;
const ASPECTS_AT_A_TIME = 12;
const ITEMS_AT_FIRST = 5;

export async function catalogueView() {
  const { aspects } = await get("catalogue");
  const discussed = aspects.filter((aspect) => aspect.praise + aspect.complaints > 0);
  const words = "What customers praise and complain of most, and in which items.";
  const top = h(".title-row", null, heading("The catalogue", words), itemSearch("Find an item", itemLink));
  if (!discussed.length) return [top, notice("No opinions yet", "No clear praise or complaints were found in this model’s reviews.")];
  return [
    top,
    h(".pair", null, ranking("Most praised", "praise", discussed), ranking("Most complained of", "complaints", discussed)),
    h("p.note", null, "Items are ordered by the share of their reviews on that side. Ten reviews are added to each item’s total, so that a lone remark does not lead."),
    unfoldingList("div", discussed, detail, ASPECTS_AT_A_TIME, ASPECTS_AT_A_TIME),
  ];
}

function ranking(title, side, aspects) {
  const most = Math.max(...aspects.flatMap((aspect) => [aspect.praise, aspect.complaints]));
  const row = ({ aspect, [side]: count }) =>
    h(
      "li",
      null,
      h("span", null, capital(aspect)),
      bar({ praise: 0, complaints: 0, [side]: count }, most),
      h("a.amount", { href: address("/quotes", { aspect, sentiment: side === "praise" ? 1 : -1 }) }, number(count)),
    );
  return box(title, h("ol.chart", null, aspects.toSorted((a, b) => b[side] - a[side]).slice(0, ASPECTS_RANKED).map(row)));
}

function detail(overview) {
  const { aspect, praise, complaints } = overview;
  const list = (title, side, items) => {
    const row = (tally) =>
      h(
        "li",
        null,
        h(`span.share.${side}`, null, percent(tally.share, 1)),
        h(".aspect-head", null, itemLink(tally), counts(tally, { item: tally.item, aspect })),
      );
    return h("div", null, h("h3", null, title), items.length ? unfoldingList("ol", items, row, ITEMS_AT_FIRST) : h("p.silent", null, "None"));
  };
  const figure = h("p.figure", null, percent(praise / (praise + complaints)), h("small", null, " praise"));
  return h(
    "section.box.aspect-detail",
    null,
    h(".aspect", null, h("h2", null, capital(aspect)), figure, bar(overview), counts(overview, { aspect })),
    list("Best regarded", "praise", overview.most_praised),
    list("Most faulted", "complaints", overview.most_faulted),
  );
}
