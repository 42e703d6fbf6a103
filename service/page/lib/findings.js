// How many of the gallery's findings are open. This browser remembers, by ids alone, which ones the user has accepted.

import { get } from "./api.js";
import { announceChange, follow } from "./store.js";
import { unlessFromRequest } from "./timing.js";

const STORED = "facelearn.accepted-findings";
const MOST_ACCEPTED = 2000;
const EVERY = 5000;

export const findings = { open: 0, complete: true };

/** A pair stays accepted whichever of their samples are shown. */
function keyOf({ kind, person, other, sample_ids }) {
  const isPair = kind === "same_face" || kind === "lookalikes";
  return (isPair ? [person.id, other.id].sort() : [person.id, ...sample_ids]).join(" ");
}

function acceptedKeys() {
  try {
    return new Set(JSON.parse(localStorage.getItem(STORED)));
  } catch {
    return new Set(); // The browser allows this site no storage.
  }
}

export const isAccepted = (finding, keys = acceptedKeys()) => keys.has(keyOf(finding));

export async function toggleAccepted(finding) {
  const keys = acceptedKeys();
  if (!keys.delete(keyOf(finding))) keys.add(keyOf(finding));
  localStorage.setItem(STORED, JSON.stringify([...keys].slice(-MOST_ACCEPTED)));
  announceChange();
}

/** Keeps `findings` true, and calls the listener after each look. */
export function watchFindings(signal, listener) {
  async function load(signal) {
    const { items, total, complete } = await get("gallery/findings", { signal });
    const keys = acceptedKeys();
    Object.assign(findings, { open: total - items.filter((item) => isAccepted(item, keys)).length, complete });
    listener();
  }

  signal.addEventListener("abort", () => Object.assign(findings, { open: 0, complete: true }));
  follow(signal, load, { every: EVERY })().catch(unlessFromRequest);
}
