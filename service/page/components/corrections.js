// Saying who a recognition really was.

import { all, post } from "../lib/api.js";
import { h, syncList } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { isLimited } from "../lib/session.js";
import { follow } from "../lib/store.js";
import { ask, openDialog } from "./dialogs.js";
import { personPicker } from "./person-picker.js";
import { sampleTile } from "./sample-tile.js";
import { field, note, select, visitCrop, who } from "./widgets.js";

const EFFECTS = {
  person: "The visit becomes theirs, and its face one of their samples.",
  stranger:
    "The visit becomes unknown, and this face is held against that name. " +
    "It can still get the name if the person's own samples show it; you will see any that do.",
  not_a_face: "The visit is deleted, and whatever looks like this in that place will be ignored.",
};
const LIMITED_EFFECTS = {
  ...EFFECTS,
  person: "The visit becomes theirs. Nothing is learned from a key that is limited to some cameras.",
  stranger: "The visit becomes unknown. Nothing is learned from a key that is limited to some cameras.",
};
const FACELESS_EFFECTS = {
  person: "The visit becomes theirs. It has no face, so nothing is learned.",
  not_a_face: "The visit is deleted, with its picture.",
};

const ADVICE =
  ", so it may get that name again. Delete or move any that show somebody else. " +
  "If they are all right, the correction may be wrong: remove it under Model, Corrections.";

/** Those of the person's samples that can outweigh a correction. If `quietly`, only if there are any. */
export async function showSamplesLike(correction, { quietly = false } = {}) {
  const path = `corrections/${correction.id}/samples`;
  const [grid, verdict] = [h("ul.samples"), h("div")];
  const words = (number) =>
    number
      ? note("warning", `This face is like ${count(number, "sample")} of `, who(correction.person), ADVICE)
      : note("good", "None of their samples shows this face.");

  function show(samples) {
    syncList(grid, samples, sampleTile);
    syncList(verdict, [samples.length], words);
    return samples.length;
  }

  if (!show(await all(path)) && quietly) return;
  openDialog(
    "Samples that show this face",
    ({ signal }) => {
      follow(signal, async (signal) => show(await all(path, { signal })));
      return h("div.stack", verdict, grid);
    },
    { wide: true },
  );
}

export function correct(recognition) {
  const isFaceless = recognition.reason === "no_face";
  const stranger = !isFaceless && recognition.reason !== "stranger" && { stranger: "A stranger" };
  const choice = select({
    "": "Choose",
    ...stranger,
    person: "Someone else",
    not_a_face: isFaceless ? "Nobody at all" : "Not a face, or a picture of one",
  });
  const effect = h("p.muted", { "aria-live": "polite" });
  const effects = isFaceless ? FACELESS_EFFECTS : isLimited() ? LIMITED_EFFECTS : EFFECTS;
  let picker;

  function content(signal) {
    const newcomers = isLimited() || isFaceless ? "never" : "picked";
    picker = personPicker("Person", signal, { without: recognition.person?.id, newcomers });
    picker.element.hidden = choice.required = choice.autofocus = true;
    choice.addEventListener("change", () => {
      effect.textContent = effects[choice.value] ?? "";
      picker.element.hidden = choice.value !== "person";
    });
    return [h("div.beside", visitCrop(recognition.id), field("This is", choice)), effect, picker.element];
  }

  async function act() {
    const whom = choice.value === "person" && (await picker.choice()).fields;
    await post(`recognitions/${recognition.id}/correction`, { verdict: choice.value, ...whom });
    const made = await all("corrections", { query: { recognition_id: recognition.id } });
    const against = made.find(({ person }) => person && person.id === recognition.person?.id);
    if (against) await showSamplesLike(against, { quietly: true });
  }

  ask({ title: "Correct this recognition", content, verb: "Correct", act });
}
