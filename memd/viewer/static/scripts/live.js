// Follows the disk. A hidden tab holds no connection: a browser allows only a few for each host.

import { get, pause } from "./api.js";

const RETRY_MS = 1500;
const REST_MS = 150; // between looks, while a vault is being indexed

/**
 * Call `look(isNews)` whenever something may have changed, and `fail(error)` while the daemon
 * cannot be asked. `seen` is the count of changes that the page already shows.
 */
export async function follow(seen, look, fail) {
  let waiting;
  document.addEventListener("visibilitychange", () => waiting?.abort());
  for (;;) {
    waiting = new AbortController();
    try {
      if (document.hidden) {
        await new Promise((resolve) => (waiting.signal.onabort = resolve));
        seen = null;
        continue;
      }
      const { count } = await get("changes", { seen: String(seen) }, waiting.signal);
      await look(count !== seen);
      seen = count;
      await pause(REST_MS);
    } catch (error) {
      if (waiting.signal.aborted) continue;
      seen = null;
      fail(error);
      await pause(RETRY_MS);
    }
  }
}
