// One sample of a person.

import { patch, remove } from "../lib/api.js";
import { ask } from "./dialogs.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { askForPerson } from "./person-picker.js";
import { isAdmin } from "../lib/session.js";
import { iconButton, sampleCrop, toast, who } from "./widgets.js";

const ORIGINS = { photo: "Photo", clip: "Clip", camera: "Camera", recognition: "Recognition", learned: "Learned" };

/** What an admin can do with a sample. Each returns a control, or nothing where it does not apply. */
const ACTIONS = [
  (sample) => iconButton("move", "Move sample", () => moveSample(sample)),
  (sample) => iconButton("trash", "Delete sample", () => deleteSample(sample)),
];

const others = ({ origin }) =>
  origin !== "learned" && " Samples that the service has learned since, and that resemble it most, are deleted.";

function moveSample(sample) {
  const words = "Both people are learned again, and the visits that it named are judged again.";
  askForPerson({
    title: "Move this sample",
    before: h("div.beside", sampleCrop(sample.id), h("p", words, others(sample))),
    label: "Give it to",
    without: sample.person_id,
    verb: "Move",
    async act({ name, fields }) {
      await patch(`samples/${sample.id}`, fields);
      toast(`The sample was moved to ${name}.`);
    },
  });
}

function deleteSample(sample) {
  ask({
    title: "Delete this sample?",
    content: h("div.beside", sampleCrop(sample.id), h("p", "The person is learned again without it.", others(sample))),
    verb: "Delete",
    danger: true,
    act: () => remove(`samples/${sample.id}`),
  });
}

export function sampleTile(sample, { withName = false } = {}) {
  const unusable = h("span.badge.warning", { title: "This front end finds no face in it." }, "Unusable");
  const quality = h("span.badge", { title: "Quality" }, `${Math.round(100 * sample.quality)}%`);
  return h(
    "li.card.sample",
    sampleCrop(sample.id),
    h(
      "div.facts",
      h(
        "p.title",
        withName ? who({ id: sample.person_id, name: sample.person_name }, { linked: true }) : ORIGINS[sample.origin],
        sample.usable ? quality : unusable,
      ),
      h("p.muted", h("time", { datetime: sample.created_at }, moment(sample.created_at))),
    ),
    isAdmin() &&
      h(
        "div.actions",
        ACTIONS.map((action) => action(sample)),
      ),
  );
}
