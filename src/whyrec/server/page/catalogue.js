// What customers praise and complain of most, across the whole shop.

import { get } from "./api.js";
import { capital, h, number } from "./dom.js";
import { bar, counts, heading, itemLink, mostOf, notice } from "./parts.js";
import { itemSearch } from "./search.js";

const ASPECTS_RANKED = 8;
const ASPECTS_DETAILED = 24;

export async function catalogueView() {
  const { aspects } = await get("catalogue");
  const discussed = aspects.filter((aspect) => aspect.praise + aspect.complaints > 0);
  const words = "What customers praise and complain of most, and in which items.";
  const top = h(".title-row", null, heading("The catalogue", words), itemSearch("Find an item", itemLink));
  if (!discussed.length) {
    return [top, notice("No opinions yet", "This model’s reviews have no text that praises or faults an aspect.")];
  }
  return [
    top,
    h(".pair", null, ranking("Most praised", "praise", discussed), ranking("Most complained of", "complaints", discussed)),
    discussed.slice(0, ASPECTS_DETAILED).map(detail),
  ];
}

function ranking(title, side, aspects) {
  const most = Math.max(...aspects.flatMap((aspect) => [aspect.praise, aspect.complaints]));
  const rows = aspects
    .toSorted((a, b) => b[side] - a[side])
    .slice(0, ASPECTS_RANKED)
    .map((aspect) =>
      h(
        "li",
        null,
        h("span", null, capital(aspect.aspect)),
        bar({ praise: 0, complaints: 0, [side]: aspect[side] }, most),
        h("span.amount", null, number(aspect[side])),
      ),
    );
  return h("section.box", null, h("h2", null, title), h("ol.chart", null, rows));
}

function detail(aspect) {
  const most = mostOf([...aspect.most_praised, ...aspect.most_faulted]);
  const list = (title, items) => {
    const rows = items.map((tally) =>
      h("li.aspect", null, h(".aspect-head", null, itemLink(tally), counts(tally)), bar(tally, most)),
    );
    return h("div", null, h("h3", null, title), rows.length ? h("ol", null, rows) : h("p.silent", null, "None"));
  };
  const share = Math.round((100 * aspect.praise) / (aspect.praise + aspect.complaints));
  return h(
    "section.box.aspect-detail",
    null,
    h(".aspect", null, h("h2", null, capital(aspect.aspect)), h("p.figure", null, `${share}%`, h("small", null, " praise")), bar(aspect), counts(aspect)),
    list("Best regarded", aspect.most_praised),
    list("Most faulted", aspect.most_faulted),
  );
}
