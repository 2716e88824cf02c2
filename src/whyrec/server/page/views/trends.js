// The items and points whose share of complaints has risen or fallen.

import { address, go } from "../address.js";
import { get } from "../api.js";
import { capital, counted, day, h, number, percent } from "../dom.js";
import { datedQuote } from "../evidence.js";
import { itemLink } from "../items.js";
import { heading, periodForm } from "../layout.js";
import { loaded, notice } from "../loading.js";

const MOST = 50;

export function trendsView(period) {
  const dates = periodForm(period, (chosen) => go("/trends", chosen));
  async function changes() {
    const answer = await get("trends", { since: period.since, until: period.until, k: MOST });
    dates.elements.since.value = answer.since ?? "";
    if (!answer.first) return notice("No dates", "No review has a date, so there is no before and after.");
    const extent = `${counted(answer.products_compared, "item")} had enough reviews to compare. The reviews run from ${day(answer.first)} to ${day(answer.last)}.`;
    if (!answer.changes.length) return notice("Nothing has changed beyond chance", extent);
    return [h("p.note", null, extent), h("ol", null, answer.changes.map((change) => card(change, answer)))];
  }
  const words = "Where the share of complaints in a period differs from the time before it, by more than chance.";
  return [h(".title-row.wrapping", null, heading("What has changed", words), dates), loaded(changes)];
}

const shareOf = ({ complaints, reviews }) => (reviews ? complaints / reviews : 0);
const inWords = (period) => `${number(period.complaints)} of ${counted(period.reviews, "review")}`;

function card(change, { since, until }) {
  const { item, point, direction, before, after } = change;
  const verdict = h(`span.tag${direction === "better" ? ".praise" : ""}`, null, capital(direction));
  return h(
    `li.box.trend.${direction}`,
    null,
    h(
      ".aspect",
      null,
      h("h2", null, itemLink(change)),
      h("h3", { dir: "auto" }, point ? capital(point) : "Complaints of any kind", verdict),
      h("p.figure", null, percent(shareOf(before)), h("small", null, " to "), percent(shareOf(after))),
      h("p.silent", null, `${inWords(before)} before, and `, h("a", { href: address("/item", { id: item, since, until }) }, `${inWords(after)} since`)),
    ),
    plot(change.series, since),
    h(".aspect", null, change.quotes.map(datedQuote)),
  );
}

/** A column for each period's share of complaints. Those from `since` on are in colour. */
function plot(series, since) {
  const highest = Math.max(...series.map(shareOf), 0.01);
  const column = (period) => {
    const words = `From ${day(period.start)}: ${inWords(period)}`;
    const kind = !period.reviews ? ".empty" : period.start >= since ? ".after" : "";
    return h(`li${kind}`, { "--share": shareOf(period) / highest, title: words }, h("span.unseen", null, words));
  };
  const ends = [series[0], series.at(-1)].map((period) => h("span", null, day(period.start)));
  return h(
    "figure.plot",
    { "aria-label": "The share of reviews that complain, period by period" },
    h("span", { "aria-hidden": true }, percent(highest)),
    h("ol", null, series.map(column)),
    h("figcaption", { "aria-hidden": true }, ends),
  );
}
