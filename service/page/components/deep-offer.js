// The offer to switch to the deep front end, and the switch's progress.

import { get, patch } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { isAdmin, isLimited } from "../lib/session.js";
import { announceChange, follow } from "../lib/store.js";
import { repeat, unlessFromRequest } from "../lib/timing.js";
import { button, note, working } from "./widgets.js";

const GAIN =
  "The deep front end knows people from one phone photo, turned, masked or in the dark. " +
  "It downloads 39 MB once, and keeps everybody who is enrolled.";

function progress({ front_end, status, done, total }) {
  if (status === "loading") return working(`Fetching and loading ${front_end}…`);
  if (done === total) return working(`Switching to ${front_end}: every sample is read, and it is taking over…`);
  return working(`Switching to ${front_end}: ${done.toLocaleString()} of ${count(total, "sample")} read again…`);
}

/** Hidden while deep is in use, and from a key that cannot read the model. */
export function deepOffer(signal) {
  const element = h("div.stack", { "aria-live": "polite", hidden: true });
  if (isLimited()) return element;
  let shown, isSwitching, wasSwitching, refusal;

  async function accept() {
    refusal = null;
    await patch("model", { front_end: "deep" }).then(show, (error) => {
      refusal = error.message;
      show({ front_end: null, switch: null });
    });
  }

  function show({ front_end, switch: change }) {
    const state = JSON.stringify([front_end, change, refusal]);
    if (state === shown) return;
    shown = state;
    if (isSwitching && !change) announceChange(); // What else the view shows has changed with it.
    isSwitching = change && change.status !== "failed";
    const failure = refusal ?? change?.error;
    wasSwitching ||= isSwitching;
    element.hidden = front_end === "deep" && !wasSwitching;
    if (isSwitching) fill(element, note("info", progress(change)));
    else if (front_end === "deep") fill(element, note("good", "The deep front end is in use."));
    else {
      fill(
        element,
        failure && note("error", h("strong", "Nothing was changed."), h("p.lines", failure)),
        note("info", h("p", GAIN), isAdmin() && button("Switch to deep", accept)),
      );
    }
  }

  const load = () => get("model", { signal }).then(show);
  const loadWhileOffered = async () => (!shown || !element.hidden) && load(); // Somebody else may begin the switch.
  follow(signal, loadWhileOffered, { every: 10_000 })().catch(unlessFromRequest);
  repeat(500, signal, async () => isSwitching && load());
  return element;
}
