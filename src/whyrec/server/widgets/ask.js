// <whyrec-ask>: a shopper's question about one product, answered in its reviewers' sentences.

import { fill, h } from "./dom.js";
import { get } from "./service.js";
import { Widget } from "./widget.js";

const QUESTION_CHARACTERS = 300;
const QUOTES_FETCHED = 20;
const QUOTES_SHOWN = 3;

export class AskWidget extends Widget {
  static observedAttributes = ["item", "heading", "lang"];

  async build() {
    // The form appears only if the service is up and there are reviews to ask.
    const { item, reviews } = await get("item", { item: this.getAttribute("item"), language: this.language });
    if (!reviews) return null;
    const { ask, question, send } = this.labels;
    const input = h("input", { part: "input", placeholder: question, "aria-label": question, maxlength: QUESTION_CHARACTERS, dir: "auto" });
    const answer = h(".quotes", { role: "status", part: "answer" });
    let asked = 0;
    const onsubmit = async (event) => {
      event.preventDefault();
      if (!input.value.trim()) return;
      const mine = ++asked;
      fill(answer, h("p", { "aria-hidden": true }, "…"));
      const content = await this.#answer(item, input.value.trim());
      if (mine === asked) fill(answer, content);
    };
    return [this.heading(ask), h("form", { onsubmit }, input, h("button", { part: "button" }, send)), answer];
  }

  async #answer(item, question) {
    const answer = await get("ask", { item, question, k: QUOTES_FETCHED }).catch(() => null);
    if (!answer?.answered) return h("p", null, answer ? this.labels.unanswered : this.labels.unavailable);
    // Where reviewers disagree, the best sentence of each side is shown, even if one side fills the top places.
    const { quotes } = answer;
    const sides = [answer.praise && quotes.find(({ sentiment }) => sentiment > 0), answer.complaints && quotes.find(({ sentiment }) => sentiment < 0)];
    const shown = quotes.filter((quote, place) => place < QUOTES_SHOWN || sides.includes(quote));
    return [this.counts(answer), shown.map((quote) => this.quote(quote))];
  }
}
