// Calls to the service's public routes, with the settings of the shop's script tag.

import { queryString } from "./dom.js";

const TIMEOUT_MS = 8000;
const entry = new URL("whyrec.js", import.meta.url).href;

/** The tag's `data-` attributes. They are read at each call, so a shop can renew the token in place. */
export const settings = [...document.scripts].find((script) => script.src.split("?")[0] === entry)?.dataset ?? {};

function send(route, parameters, token, { headers, ...options } = {}) {
  const query = queryString({ key: settings.key, ...parameters });
  return fetch(new URL(`../v1/public/${route}?${query}`, entry), {
    headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) },
    credentials: "omit",
    signal: AbortSignal.timeout(TIMEOUT_MS),
    ...options,
  });
}

export async function get(route, parameters, token) {
  const response = await send(route, parameters, token);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

/** A list, with the token that it was served for. A customer whose token has expired is a visitor. */
export async function getList(parameters, token = settings.token) {
  try {
    return { ...(await get("list", parameters, token)), token };
  } catch (error) {
    if (error.status !== 401 || !token) throw error;
    console.warn(`whyrec: ${error.message}`);
    return getList(parameters, null);
  }
}

/** Record an impression, a click or a view. The request outlives the page, and may fail unnoticed. */
export function report(event, token) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, keepalive: true };
  send("events", {}, token, { ...options, body: JSON.stringify([event]) }).catch(() => {});
}
