// Keeps one view's data up to date, by polling the controller.

const pollMilliseconds = 1500;
const longestWaitMilliseconds = 8000;

/** The controller's own words for why it has no answer. */
class Refusal extends Error {}

/**
 * Any reply that is not in the controller's own form comes from something between it and the browser,
 * such as a proxy's error page or login page.
 *
 * @param {Response} reply
 * @param {string} text
 * @returns {object | null} Null if there is nothing at that path.
 */
function dataIn(reply, text) {
  const isJson = reply.headers.get("content-type")?.startsWith("application/json");
  if (reply.ok && isJson) return JSON.parse(text);
  const refusal = text.match(/^farrier: (.*)/)?.[1];
  if (refusal && reply.status === 404) return null;
  throw new Refusal(
    refusal ?? `a proxy answered in place of the controller (status ${reply.status})`,
  );
}

/**
 * @param {string} path Below /api/.
 * @param {AbortSignal} left
 * @param {(data: object | null) => void} onData Called when the data has changed.
 * @param {(trouble: string) => void} onPoll The trouble is empty while all is well.
 */
export async function follow(path, left, onData, onPoll) {
  let last;
  let heardAt = "";
  while (!left.aborted) {
    try {
      const signal = AbortSignal.any([left, AbortSignal.timeout(longestWaitMilliseconds)]);
      const reply = await fetch(`/api/${path}`, { signal });
      const text = await reply.text();
      if (text !== last) onData(dataIn(reply, text));
      last = text;
      heardAt = ` since ${new Date().toISOString().slice(11, 19)} UTC`;
      onPoll("");
    } catch (error) {
      const why = error instanceof Refusal ? error.message : "the controller does not answer";
      if (!left.aborted) onPoll(`Not live${heardAt}: ${why}`);
    }
    do await new Promise((resolve) => setTimeout(resolve, pollMilliseconds));
    while (document.hidden && !left.aborted);
  }
}
