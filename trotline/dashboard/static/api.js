// Talks to the server. The token stays in this tab, and is sent only as a header.

export class NeedsToken extends Error {}

async function request(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("Trotline does not answer. Is it still running?");
  });
  const answer = await response.json().catch(() => ({ error: `the server answered with HTTP ${response.status}` }));
  if (response.status === 401) throw new NeedsToken();
  if (!response.ok) throw new Error(answer.error[0].toUpperCase() + answer.error.slice(1));
  return answer;
}

export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));

export const get = (name, values = {}) => request(`${name}?${query(values)}`);

export const post = (name, values) =>
  request(name, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...values, by: localStorage.getItem("name") ?? "" }),
  });
