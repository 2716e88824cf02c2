// Questions, answered in reviewers' sentences: of one item, or of the whole shop.

import { go } from "../address.js";
import { get } from "../api.js";
import { counted, dotted, h, number } from "../dom.js";
import { counts, datedQuote } from "../evidence.js";
import { itemLink } from "../items.js";
import { heading, textForm } from "../layout.js";
import { load, loaded, notice } from "../loading.js";

const PRODUCTS = 20;

export function askView({ question }) {
  const words = { label: "A question", placeholder: "Which tents are heavy?", verb: "Ask", value: question };
  return h(
    ".narrow",
    null,
    heading("Ask the reviews", "The items of which reviewers say it most. To ask about one item, open its page."),
    h(".question", null, textForm(words, (text) => go("/ask", { question: text }))),
    question && loaded(() => products(question)),
  );
}

async function products(question) {
  const answer = await get("ask", { question, k: PRODUCTS });
  if (!answer.answered || !answer.products.length) return notice("The reviews do not say", "No review that speaks to this was found.");
  const card = (product) => {
    const { reviews, contrary, total } = product;
    const extent = dotted(`Said in ${number(reviews)} of ${counted(total, "review")}`, contrary && `the opposite in ${number(contrary)}`);
    return h("li.box", null, h("h2", null, itemLink(product)), h(".aspect", null, h("p.silent", null, extent), product.quotes.map(datedQuote)));
  };
  return h("ol", null, answer.products.map(card));
}

export function itemQuestion(item) {
  const result = h(".answer", { "aria-live": "polite" });
  const ask = (question) => load(result, async () => question && answerOf(await get("ask", { question, item })));
  return [textForm({ label: "A question about this item", verb: "Ask" }, ask), result];
}

function answerOf(answer) {
  const quoted = answer.quotes.map(datedQuote);
  if (answer.answered) {
    return h(".aspect", null, h(".aspect-head", null, h("h3", null, `Answered in ${counted(answer.reviews, "review")}`), counts(answer)), quoted);
  }
  const nearest = h("details", null, h("summary.silent", null, "The nearest sentences"), h(".aspect", null, quoted));
  return [h("h3", null, "The reviews do not say."), quoted.length > 0 && nearest];
}
