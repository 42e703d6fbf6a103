// What the page knows of the service: whether it answers, its cameras, its status, and when anything has changed.
//
// It follows the counters of the events and of the gallery, so that every open view stays true, whoever made a change.

import { all, get } from "./api.js";
import { loadNamesakes } from "./names.js";
import { latestOnly, repeat, unlessFromRequest } from "./timing.js";

const BEAT = 1000;
const PATIENCE = 4000;
const STATUS_EVERY = 3000;

export const state = { outage: null, cameras: [], removedCameras: [], status: null };
const beats = new EventTarget();
let marks = null;
let stamp = 0;

const beat = () => beats.dispatchEvent(new Event("beat"));

/** Calls the listener now, and whenever the state may have changed. */
export function onBeat(signal, listener) {
  beats.addEventListener("beat", listener, { signal });
  listener();
}

/** For a change of the user's own, which should show at once. */
export function announceChange() {
  stamp += 1;
  beat();
}

/** Runs `load(signal)` again after each change or failure, and at least `every` so many milliseconds.
 *
 * It rests while the tab is hidden. Returns a function that runs it now, in place of any run that is under way.
 */
export function follow(signal, load, { every = Infinity } = {}) {
  const newest = latestOnly(signal, load);
  let [shown, shownAt, running] = [stamp, Date.now(), 0];

  async function reload() {
    [shown, running] = [stamp, running + 1];
    try {
      await newest();
      shownAt = Date.now();
    } catch (error) {
      if (error.name === "AbortError") return;
      shown = null;
      throw error;
    } finally {
      running -= 1;
    }
  }

  async function catchUp() {
    if (running || state.outage || document.hidden || signal.aborted) return;
    if (shown === stamp && Date.now() - shownAt < every) return;
    const focused = document.activeElement;
    await reload().then(catchUp, unlessFromRequest);
    if (!focused.isConnected && document.activeElement === document.body) {
      document.querySelector("h1")?.focus({ preventScroll: true });
    }
  }

  beats.addEventListener("beat", catchUp, { signal });
  return reload;
}

export function cameraName(id) {
  const removed = state.removedCameras.find((camera) => camera.id === id);
  return (
    state.cameras.find((camera) => camera.id === id)?.name ?? (removed ? `${removed.name} (removed)` : "Removed camera")
  );
}

/** Resolves after the first attempt to read the state, whether or not that went well. */
export async function watchService(signal) {
  async function listen() {
    try {
      const now = await get("changes", { signal, patience: PATIENCE });
      if (document.hidden && marks) return; // The next look, once the tab shows, finds the change again.
      if (now.audit !== marks?.audit) await loadNamesakes(signal); // Only a user changes a name.
      if (JSON.stringify(now) !== JSON.stringify(marks) || state.outage) stamp += 1;
      [marks, state.outage] = [now, null];
    } catch (error) {
      if (!signal.aborted) state.outage = error.message;
    }
    beat();
  }

  const load = follow(
    signal,
    async (signal) => {
      const asked = [all("cameras", { signal }), all("cameras/removed", { signal }), get("status", { signal })];
      [state.cameras, state.removedCameras, state.status] = await Promise.all(asked);
      beat();
    },
    { every: STATUS_EVERY },
  );
  repeat(BEAT, signal, listen);
  await Promise.all([load().catch(unlessFromRequest), listen()]);
}
