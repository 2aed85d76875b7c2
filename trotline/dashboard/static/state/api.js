// Calls the server's API. The token is kept only in this tab, and is sent only as a header.

import { Store } from "./store.js";

// The server gives up on a request after 30 seconds, and then says why.
const DEFAULT_TIMEOUT_MS = 35_000;

/** Whether the server wants a token, and was sent none or a wrong one. */
export const needsSignIn = new Store(false);

/** `status` is that of the response, or 0 if none came. The message is in English, like the server's own. */
class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

export function hasToken() {
  return sessionStorage.getItem("token") !== null;
}

export function signIn(token) {
  // A token has only visible ASCII characters, so anything else came along when it was pasted.
  sessionStorage.setItem("token", token.replace(/[^!-~]/g, ""));
  needsSignIn.set(false);
}

/** The name that this person's changes are recorded under. If it is empty, the server's login name is. */
export const userName = new Store(localStorage.getItem("name") ?? "");
userName.subscribe(() => localStorage.setItem("name", userName.value));

function requestOptions(body, signal) {
  const headers = {};
  if (hasToken()) headers.authorization = `Bearer ${sessionStorage.getItem("token")}`;
  if (!body) return { headers, signal };
  headers["content-type"] = "application/json";
  return { headers, signal, method: "POST", body: JSON.stringify({ ...body, by: userName.value }) };
}

/** With a `body` it is a POST. `signal` cancels it. It returns the response's JSON, or throws an ApiError. */
export async function request(path, { body, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = {}) {
  const timeout = AbortSignal.timeout(timeoutMs);
  const options = requestOptions(body, signal ? AbortSignal.any([signal, timeout]) : timeout);

  let response;
  let text;
  try {
    response = await fetch(`api/${path}`, options);
    text = await response.text();
  } catch {
    if (timeout.aborted) throw new ApiError("Trotline did not answer in time.");
    throw new ApiError("Trotline does not answer. Is it still running?");
  }

  if (response.status === 401) needsSignIn.set(true);
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  if (!isJson) throw new ApiError(`the server answered with HTTP ${response.status}`, response.status);
  const json = JSON.parse(text);
  if (!response.ok) throw new ApiError(json.error, response.status);
  return json;
}
