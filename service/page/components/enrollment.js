// Sending an enrollment, and showing what came of it.

import { formOf, get, post, remove } from "../lib/api.js";
import { deepOffer } from "./deep-offer.js";
import { fill, h } from "../lib/dom.js";
import { facePicker, isPickable } from "./face-picker.js";
import { count } from "../lib/format.js";
import { icon } from "./icons.js";
import { announceChange } from "../lib/store.js";
import { repeat, unlessFromRequest } from "../lib/timing.js";
import { button, note, sampleCrop, showError, who, working } from "./widgets.js";

export const STAGES = {
  queued: ["Queued", "The samples are stored, and wait for the learner."],
  learned: ["Learned", "The samples are learned. Optimizing goes on even if you close this."],
  optimized: ["Optimized", "Learning is complete."],
};
const RECOGNIZED = "They are recognized from now on. ";

/** A rejection names its file, so each needs a name of its own that survives the form's encoding. */
function named(files) {
  const byName = new Map();
  for (const file of files) {
    const plain = file.name.replace(/["\\\r\n]/g, "_");
    let name = plain;
    for (let number = 2; byName.has(name); number++) name = `${plain} (${number})`;
    byName.set(name, file);
  }
  return byName;
}

/** Resolves to the enrollment or, if nothing was usable, to `{accepted: 0, rejected}`. */
export async function offer({ files = [], ...fields }, signal) {
  const body = formOf(fields);
  for (const [name, file] of named(files)) body.append("files", file, name);
  try {
    return await post("enrollments", body, { signal });
  } catch (error) {
    if (error.problem?.rejected) return error.problem;
    throw error;
  }
}

/** The stages of learning, kept current. It promises recognition only once `person` has resolved to somebody active. */
function progress(enrollment, person, signal) {
  const element = h("div.progress", { "aria-live": "polite" });
  const isOver = () => ["optimized", "failed"].includes(enrollment.status);
  let isActive = false;

  function show() {
    if (enrollment.status === "failed")
      return fill(element, note("error", `Learning failed. ${enrollment.error ?? ""}`));
    const reached = Object.keys(STAGES).indexOf(enrollment.status);
    const stages = Object.values(STAGES).map(([title], index) =>
      h("li", { class: index <= reached && "done", "aria-current": index === reached && "step" }, title),
    );
    const promise = isActive && enrollment.status !== "queued" && RECOGNIZED;
    return fill(element, h("ol", stages), h("small", promise, STAGES[enrollment.status][1]));
  }

  person.then(({ active }) => ((isActive = active), show()), unlessFromRequest);
  repeat(700, signal, async () => {
    if (isOver()) return;
    const now = await get(`enrollments/${enrollment.id}`, { signal }).catch((error) => {
      if (error.status !== 404) throw error;
      return { status: "failed", error: "It has been undone, or its person deleted." };
    });
    if (now.status === enrollment.status) return;
    enrollment = now;
    show();
  });
  return show();
}

/** The crops that were stored, and the way back.
 *
 * `onUndone` gets the person, unless they have gone with their only enrollment. It returns what to show instead.
 */
export function stored(enrollment, signal, onUndone = () => {}) {
  const [life, outlet] = [new AbortController(), h("div.outlet")];
  const own = AbortSignal.any([signal, life.signal]);

  async function undo() {
    let remaining;
    try {
      await remove(`enrollments/${enrollment.id}`);
      [remaining] = (await get("people", { query: { q: enrollment.person.id } })).items;
    } catch (error) {
      return showError(outlet, error);
    }
    life.abort();
    announceChange();
    const stays = remaining?.samples === 0 && [" ", who(remaining), " stays on the list of people, without samples."];
    const words = note("info", "This is undone, and its samples are deleted.", stays);
    return fill(element, words, onUndone(remaining)).focus();
  }

  const wordsFor = (person) => [`${count(enrollment.accepted, "sample")} stored for `, who(person)];
  const words = h("span", wordsFor(enrollment.person));
  const person = get(`people/${enrollment.person.id}`, { signal: own });
  person.then((whole) => fill(words, wordsFor(whole)), unlessFromRequest);
  const element = h(
    "div.stack",
    { tabindex: -1 },
    h("p.stored", icon("check"), words, button("Undo", undo)),
    outlet,
    h("div.crops", enrollment.sample_ids.map(sampleCrop)),
    progress(enrollment, person, own),
    enrollment.warnings.map((warning) => note("warning", warning)),
    enrollment.warnings.some((warning) => warning.includes("--front-end deep")) && deepOffer(own),
  );
  return element;
}

/** Whom a dialog's enrollments are for. Once the first has made somebody, the later ones go by their id. */
export class Enrollee {
  constructor({ name, person, fields }) {
    this.name = name;
    this.chosen = fields;
    this.externalId = (person ?? fields).external_id;
    /** The person, from the first enrollment on, and for as long as they exist. */
    this.person = null;
    this.onChange = () => {};
  }

  get fields() {
    return this.person ? { person_id: this.person.id } : this.chosen;
  }

  #become(person) {
    this.person = person;
    this.onChange();
  }

  shown(enrollment, signal, onUndone = () => {}) {
    this.#become({ ...enrollment.person, external_id: this.externalId });
    return stored(enrollment, signal, (remaining) => (this.#become(remaining), onUndone()));
  }
}

const refused = ({ file, detail }, isFile) =>
  note("error", h("strong", isFile ? [h("bdi", file), " was refused"] : "Nothing was usable"), h("p", detail));

function choice(rejection, file, enrollee, signal) {
  const [outlet, element] = [h("div.outlet"), h("div.stack", { tabindex: -1 })];
  async function pick(box) {
    picker.inert = true;
    fill(outlet, working("Learning that face…"));
    try {
      const outcome = await offer({ ...enrollee.fields, files: [file], box: JSON.stringify(box) }, signal);
      fill(
        outlet,
        outcome.rejected.map((each) => refused(each, false)),
      );
      if (outcome.accepted)
        fill(
          element,
          enrollee.shown(outcome, signal, () => asking),
        );
    } catch (error) {
      showError(outlet, error);
    }
    picker.inert = false;
    element.focus({ preventScroll: true });
    (outlet.isConnected ? outlet : element.querySelector(".stored")).scrollIntoView({ block: "nearest" });
  }
  const picker = facePicker(file, pick, signal);
  const words = ` shows ${rejection.boxes.length} faces. Which is `;
  const asking = [h("p", h("bdi.name", rejection.file), words, h("bdi", enrollee.name), "?"), outlet, picker];
  return fill(element, asking);
}

export function report(outcome, offered, enrollee, signal) {
  const files = named(offered.files ?? []);
  const rejections = outcome.rejected.map((rejection) => {
    const file = files.get(rejection.file);
    return file && isPickable(rejection, file) ? choice(rejection, file, enrollee, signal) : refused(rejection, file);
  });
  return [outcome.accepted > 0 && enrollee.shown(outcome, signal), rejections];
}
