// <whyrec-points>: what one product's reviewers say of it. Each point opens to the sentences behind it.

import { fill, h } from "./dom.js";
import { get } from "./service.js";
import { Widget } from "./widget.js";

const POINTS_AT_FIRST = 6;
const QUOTES_AT_A_TIME = 10;

export class PointsWidget extends Widget {
  static observedAttributes = ["item", "heading", "lang"];

  async build() {
    const { item, points } = await get("item", { item: this.getAttribute("item"), language: this.language });
    // The product's main fault is never among the points that wait behind the button.
    const waits = (point, place) => place >= POINTS_AT_FIRST && !point.main_fault;
    const rows = points.map((point, place) => h("li", { hidden: waits(point, place) ? "" : null }, this.#point(item, point)));
    const waiting = rows.filter((row) => row.hidden);
    const onclick = (event) => {
      for (const row of waiting) row.hidden = false;
      waiting[0].querySelector("summary").focus();
      event.target.remove();
    };
    const more = waiting.length > 0 && h("button", { type: "button", part: "button", onclick }, this.labels.more);
    return rows.length > 0 && [this.heading(this.labels.points), h("ul.points", null, rows), more];
  }

  #point(item, point) {
    const quotes = h(".quotes", null, point.quotes.map((quote) => this.quote(quote)));
    const summary = h("summary", null, h("span.label", { dir: "auto" }, point.label), " ", this.counts(point));
    const hasMore = point.praise + point.complaints > point.quotes.length;
    return h("details", { part: "point" }, summary, quotes, hasMore && this.#moreButton(item, point, quotes));
  }

  /** Its first press replaces the chosen quotes with the start of the whole list. */
  #moreButton(item, point, quotes) {
    let [offset, isBusy] = [0, false];
    const onclick = async () => {
      if (isBusy) return;
      isBusy = true;
      const parameters = { item, point: point.key, k: QUOTES_AT_A_TIME, offset, language: this.language };
      const page = await get("quotes", parameters).catch(() => null);
      isBusy = false;
      if (!page) return;
      const added = page.quotes.map((quote) => this.quote(quote));
      if (added.length) {
        fill(quotes, offset > 0 && [...quotes.children], added);
        added[0].tabIndex = -1;
        added[0].focus({ preventScroll: true });
      }
      offset += QUOTES_AT_A_TIME;
      button.hidden = offset >= page.total;
    };
    const button = h("button", { type: "button", part: "button", onclick }, this.labels.more);
    return button;
  }
}
