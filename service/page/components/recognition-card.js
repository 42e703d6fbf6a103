// One recognition, on the live view and in the history.

import { correct } from "./corrections.js";
import { h } from "../lib/dom.js";
import { enrollRecognition } from "./enroll.js";
import { answerButtons, confirmButton } from "./guesses.js";
import { duration, moment } from "../lib/format.js";
import { isAdmin, isCameraAdmin } from "../lib/session.js";
import { cameraName } from "../lib/store.js";
import { sceneButton } from "./scene.js";
import { button, visitCrop, whoIs } from "./widgets.js";

/** What an admin can do with a recognition. Each returns a control, or nothing where it does not apply. */
const ACTIONS = [
  (recognition) => recognition.candidates.length > 0 && answerButtons(recognition, { kind: "link" }),
  (recognition) => recognition.verified === false && confirmButton(recognition),
  (recognition) =>
    isAdmin() &&
    !["no_face", "unsure"].includes(recognition.reason) &&
    button("Enroll this face", () => enrollRecognition(recognition), { kind: "link" }),
  (recognition) => button("Correct", () => correct(recognition), { kind: "link" }),
];

/** A corrected visit has no score to show, since its name is a user's word. */
function badgesOf({ corrected, verified, score, likeness }) {
  const badge = (title, text) => h("span.badge", { title }, text);
  return [
    corrected && badge("A user has said who this was.", "corrected"),
    likeness ? badge("Likeness", likeness.toFixed(2)) : verified && !corrected && badge("Score", score.toFixed(2)),
  ];
}

/** Takes a recognition with its `camera_name`. */
export function recognitionCard(recognition) {
  const { id, first_seen, last_seen, ended, camera_name, stranger_id } = recognition;
  const stay = ended ? duration(first_seen, last_seen) : h("span.ongoing", "ongoing");
  return h(
    "li.recognition",
    { class: recognition.reason === "no_face" && "faceless" },
    visitCrop(id),
    h(
      "div.facts",
      h("p.title", whoIs(recognition, { linked: true }), h("span.badged", badgesOf(recognition))),
      h("p.muted", h("time", { datetime: first_seen }, moment(first_seen)), " · ", stay),
      h(
        "p.muted",
        h("bdi", camera_name),
        stranger_id && [" · ", h("a", { href: `#/history?stranger=${stranger_id}` }, "Same face")],
      ),
      recognition.has_scene && sceneButton(recognition),
      isCameraAdmin() &&
        h(
          "div.actions",
          ACTIONS.map((action) => action(recognition)),
        ),
    ),
  );
}

/** As its card needs it. An ongoing visit's end is left out, or the card would be made anew every second. */
export const dressed = (visit) => ({
  ...visit,
  camera_name: cameraName(visit.camera_id),
  last_seen: visit.ended && visit.last_seen,
});
