// Whether the lists sell: clicks and orders for each arm and slot, and the verdict of an experiment.

import { go } from "../address.js";
import { get } from "../api.js";
import { capital, day, dotted, h, number, percent } from "../dom.js";
import { box, heading } from "../layout.js";
import { notice } from "../loading.js";

const SLOTS = { all: "All lists", again: "Buy again" };
const VERDICTS = {
  no_clear_difference: "No clear difference",
  main_better: "The main model is better",
  other_better: "The other arm is better",
};
const MEASURES = {
  click_rate: { name: "Click rate", format: (value) => percent(value, 1) },
  orders_per_customer: { name: "Orders per customer", format: (value) => value.toFixed(2) },
};
const COUNTS = ["customers", "lists", "impressions", "clicks", "orders", "orders_after_click"];

const slotName = (slot) => SLOTS[slot] ?? capital(slot);

export async function reportView({ experiment }) {
  const report = await get("report", { experiment });
  const period = report.since && [...new Set([report.since, report.until].map(day))].join(" to ");
  const top = h(".title-row.wrapping", null, heading("Did it help?", dotted(report.experiment, period)), chooser(report));
  if (!report.rows.length) return [top, notice("Nothing to report yet", report.summary)];
  // The summary says when it is too early. A chart would only invite a conclusion.
  const decided = report.comparisons.filter(({ verdict }) => verdict !== "too_early");
  const overall = decided.filter(({ slot }) => slot === "all");
  const bySlot = decided.filter(({ slot }) => slot !== "all");
  return [
    top,
    h("p.headline", null, report.summary),
    h(".pair", null, overall.map((comparison) => verdict(comparison, report.rows))),
    box("Each arm and slot", table(report.rows), h("p.note", null, "Ranges are 95% intervals over customers. Visitors who are not signed in are counted, and not compared.")),
    bySlot.length > 0 && box("Slot by slot", h("dl", null, bySlot.map(({ slot, text }) => [h("dt", null, slotName(slot)), h("dd", null, text)]))),
  ];
}

function chooser({ experiment, experiments }) {
  const options = experiments.map((name) => h("option", { value: name, selected: name === experiment ? "" : null }, name));
  const onchange = (event) => go("/report", { experiment: event.target.value });
  return options.length > 1 && h("div", null, h("select", { "aria-label": "Experiment", onchange }, options));
}

/** One measure's verdict, above the intervals of the two arms on one scale. */
function verdict(comparison, rows) {
  const { name, format } = MEASURES[comparison.measure];
  const arms = rows.filter((row) => row.slot === "all" && row[comparison.measure]);
  const highest = Math.max(...arms.map((row) => row[comparison.measure].high), 1e-9);
  const line = ({ arm, [comparison.measure]: { value, low, high } }) => {
    const ends = { "--low": Math.max(low, 0) / highest, "--value": value / highest, "--high": high / highest };
    return h("li", null, h("span", null, capital(arm)), h(".interval", { ...ends, "aria-hidden": true }), h("span.amount", null, format(value)));
  };
  return box(`${name}: ${VERDICTS[comparison.verdict].toLowerCase()}`, h("ol.chart", null, arms.map(line)), h("p.note", null, comparison.text));
}

function table(rows) {
  const measures = Object.entries(MEASURES);
  const heads = ["Slot", "Arm", ...COUNTS.map(capital), ...measures.map(([, { name }]) => name)];
  const interval = (found, format) => (found ? [format(found.value), h("small", null, `${format(found.low)} to ${format(found.high)}`)] : "—");
  const line = (row) =>
    h(
      "tr",
      null,
      [slotName(row.slot), capital(row.arm)].map((name) => h("th", { scope: "row" }, name)),
      COUNTS.map((name) => h("td", null, row[name] == null ? "—" : number(row[name]))),
      measures.map(([name, { format }]) => h("td", null, interval(row[name], format))),
    );
  const head = h("thead", null, h("tr", null, heads.map((name) => h("th", { scope: "col" }, name))));
  return h(".scrolling", { tabindex: 0, role: "region", "aria-label": "Each arm and slot" }, h("table.figures", null, head, h("tbody", null, rows.map(line))));
}
