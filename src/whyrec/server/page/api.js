// Calls to the service.

import { queryString } from "./dom.js";
import { askForToken, currentToken } from "./token.js";

const TIMEOUT_SECONDS = 15;

/** Which model folder the service answers from. It is null until the first answer. */
export let modelId = null;

async function call(path, options) {
  const token = currentToken();
  const { response, text } = await send(path, token, options);
  // The token may have been replaced while this request was on its way.
  if (response.status === 401 && (token !== currentToken() || (await askForToken()))) return call(path, options);
  noteModel(response.headers.get("Whyrec-Model"));
  if (response.ok) return JSON.parse(text);
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const message = (isJson && JSON.parse(text).detail) || `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

async function send(path, token, options) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), TIMEOUT_SECONDS * 1000);
  try {
    const response = await fetch(`v1/${path}`, { ...options, headers, signal: patience.signal });
    return { response, text: await response.text() };
  } catch {
    if (patience.signal.aborted) throw new Error(`The server did not answer within ${TIMEOUT_SECONDS} seconds.`);
    throw new Error("The server cannot be reached. Is whyrec serve still running?");
  } finally {
    clearTimeout(timer);
  }
}

function noteModel(id) {
  // Another model has taken this port, and nothing on the page is true of it.
  if (modelId && id && id !== modelId) location.reload();
  modelId ??= id;
}

export const get = (path, parameters = {}) => call(`${path}?${queryString(parameters)}`);
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });
