// Requests to the daemon.

const UNREACHABLE =
  "The viewer has stopped or moved. Run `memctl serve`, and open the address that it prints.";

class Failure extends Error {
  constructor({ code, message }) {
    super(message[0].toUpperCase() + message.slice(1));
    this.code = code;
  }
}

/** Move the token from the address to this origin's storage, which no other port can read. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}

/** A query string, with a list as repeated keys, and without what is empty. */
export function queryOf(values) {
  const pairs = Object.entries(values).flatMap(([key, value]) =>
    [value]
      .flat()
      .filter(Boolean)
      .map((each) => [key, each]),
  );
  return String(new URLSearchParams(pairs)).replaceAll("%2F", "/");
}

export async function call(method, route, values, signal) {
  const inQuery = method === "GET" || method === "DELETE";
  let reply, content;
  try {
    reply = await fetch(`/api/${route}${inQuery ? `?${queryOf(values)}` : ""}`, {
      method,
      signal,
      headers: { Authorization: `Bearer ${localStorage.getItem("token")}` },
      body: inQuery ? undefined : JSON.stringify(values),
      cache: "no-store",
    });
    content = await reply.json();
  } catch (error) {
    throw signal?.aborted ? error : new Failure({ code: "unreachable", message: UNREACHABLE });
  }
  if (!reply.ok) throw new Failure(content.error);
  return content;
}

export const get = (route, values, signal) => call("GET", route, values, signal);

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Wrap a task so that it never runs twice at once. Calls that come meanwhile cause one more run,
 * so fast typing or a burst of changes cannot queue up work for the daemon.
 */
export function oneAtATime(task) {
  let running, wanted;
  async function run() {
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    wanted = true;
    return (running ??= run());
  };
}
