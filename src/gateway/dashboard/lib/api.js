// The REST API's client. The token lasts as long as the browser tab.

const TOKEN = "terse-token";

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(TOKEN, value),
  clear: () => sessionStorage.removeItem(TOKEN),
};

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The address at which clients reach the gateway. */
export const gatewayUrl = new URL("..", location.href).href.replace(/\/$/, "");

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<T>}
 */
export async function send(method, path, body) {
  const headers = { "x-terse-key": token.get() ?? "", "content-type": "application/json" };
  const response = await fetch(`${gatewayUrl}/api/${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Refusal(0, "The gateway does not answer. Check that terse serve is running.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  throw new Refusal(response.status, answer?.error ?? `The gateway answered with status ${response.status}.`);
}

/** @template T @param {string} path @returns {Promise<T>} */
export const get = (path) => send("GET", path);

/**
 * The path of one record.
 * @param {string} collection
 * @param {string} id
 */
export const record = (collection, id) => `${collection}/${encodeURIComponent(id)}`;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
