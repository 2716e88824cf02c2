// Calls to the service.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function useToken(token) {
  sessionStorage.setItem("token", token);
}

export const hasToken = () => sessionStorage.getItem("token") !== null;

async function call(path, options) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem("token")}`;
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new ApiError("The server cannot be reached. Is whyrec serve still running?", 0);
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(problem.detail ?? `The server answered ${response.status}.`, response.status);
}

export function get(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  return call(`${path}?${new URLSearchParams(pairs)}`);
}

export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });
