// The server's token, which is asked for whenever the server refuses a request.

import { form, h } from "./dom.js";

let asking;

export const currentToken = () => sessionStorage.getItem("token");

/** Resolves to whether a token was given. Requests that are refused together share one prompt. */
export function askForToken() {
  asking ??= prompt().finally(() => (asking = null));
  return asking;
}

function prompt() {
  const refused = "The token was not accepted. Enter the one that the server has now.";
  const words = h("p", { role: "status" }, currentToken() ? refused : "Enter the token that the server was started with.");
  const unlock = (fields) => {
    const token = fields.token.trim();
    // A header cannot carry other characters, and the server allows none in its token.
    if (/^[!-~]+$/.test(token)) {
      sessionStorage.setItem("token", token);
      dialog.close("unlocked");
    } else {
      words.textContent = "A token is letters, digits and punctuation, with no spaces inside it.";
    }
  };
  const input = h("input", { type: "password", name: "token", "aria-label": "Token", autofocus: "" });
  const dialog = h(
    "dialog.notice",
    { "aria-label": "This shop is locked" },
    h("h2", null, "This shop is locked"),
    words,
    form(".inline", unlock, input, h("button.button.primary", null, "Unlock")),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "unlocked");
    });
  });
}
