// Every sentence behind a count of praise or complaints.

import { address, go } from "../address.js";
import { get } from "../api.js";
import { capital, counted, h, number } from "../dom.js";
import { datedQuote } from "../evidence.js";
import { findName, itemLink } from "../items.js";
import { heading, periodForm } from "../layout.js";
import { notice, pagedList } from "../loading.js";

const AT_A_TIME = 100;
const SIDES = [
  ["1", "Praise"],
  ["-1", "Complaints"],
  ["", "Both"],
];

export async function quotesView(parameters) {
  const { item, aspect, point, label, sentiment = "", since, until } = parameters;
  async function page(offset) {
    const answer = await get("quotes", { item, aspect, point, sentiment, since, until, k: AT_A_TIME, offset });
    const rows = answer.quotes.map((found) => h("li", null, datedQuote(found)));
    return { answer, rows, more: offset + rows.length < answer.total };
  }
  const [first, title] = await Promise.all([page(0), item && findName(item)]);
  const sides = SIDES.map(([value, words]) => {
    const href = address("/quotes", { ...parameters, sentiment: value });
    return h("a.chip", { href, "aria-current": value === sentiment ? "true" : null }, words);
  });
  const dates = periodForm(parameters, (chosen) => go("/quotes", { ...parameters, ...chosen }));
  return h(
    ".narrow",
    null,
    heading(capital(label ?? point ?? aspect ?? "Quotes"), item ? itemLink({ item, title }) : "All items", " · ", extent(first.answer)),
    h(".title-row.wrapping", null, h(".chips", null, sides), dates),
    first.rows.length ? h("section.box", null, pagedList("ol.quotes", first, page)) : notice("Nothing to quote", "No sentence here can be shown."),
  );
}

function extent({ total, reviews, withheld }) {
  const unshown = withheld ? ` Of those reviews, ${number(withheld)} ${withheld === 1 ? "has" : "have"} no sentence that is fit to show.` : "";
  return `${counted(total, "sentence")} from ${counted(reviews, "review")}.${unshown}`;
}
