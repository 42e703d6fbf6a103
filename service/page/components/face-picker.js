// Choosing among faces, each shown enlarged.

import { formOf, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { crop, showError, working } from "./widgets.js";

const CLIP = /\.(mp4|m4v|mov|mkv|webm|avi|mpe?g|m?ts|flv|wmv|asf|ogv|h26[45]|hevc|dav)$/i;

/** A box picks a face in a photo, but not in a clip. */
export function isPickable({ reason, boxes }, file) {
  return reason === "several_faces" && boxes.length > 1 && !file.type.startsWith("video/") && !CLIP.test(file.name);
}

/** Row by row, and from the left. */
function inReadingOrder(faces) {
  const rows = [];
  for (const face of [...faces].sort((a, b) => a.box.y - b.box.y)) {
    const first = rows.at(-1)?.[0].box;
    if (first && face.box.y < first.y + 0.7 * first.height) rows.at(-1).push(face);
    else rows.push([face]);
  }
  return rows.flatMap((row) => row.sort((a, b) => a.box.x - b.box.x));
}

/** A button for each face in a photo. The one that is pressed shows that it is busy, until `onPick` has resolved.
 *
 * The service cuts the crops, so each is what would be stored, whatever the photo's format.
 */
export function facePicker(file, onPick, signal) {
  const element = h("div", working("Enlarging the faces…"));

  async function press({ currentTarget: pressed }, box) {
    const sign = pressed.appendChild(working(""));
    await onPick(box);
    sign.remove();
  }

  const choice = ({ box, image }, index) =>
    h(
      "button",
      { type: "button", "aria-label": `Face ${index + 1}`, onclick: (event) => press(event, box) },
      crop(`data:image/jpeg;base64,${image}`, ""),
    );
  post("recognize", formOf({ file }), { query: { crops: true }, signal }).then(
    ({ faces }) => fill(element, h("div.crops", inReadingOrder(faces).map(choice))),
    (error) => showError(element, error),
  );
  return element;
}

/** Crops to tick. Returns `{element, ticked}`, which gives the ids. */
export function cropTicker(items, cropOf, describe, isTicked) {
  const boxes = items.map((item) =>
    h("input", { type: "checkbox", value: item.id, checked: isTicked, "aria-label": describe(item) }),
  );
  const element = h(
    "div.crops",
    items.map((item, index) => h("label", { title: describe(item) }, cropOf(item.id), boxes[index])),
  );
  return { element, ticked: () => boxes.filter(({ checked }) => checked).map(({ value }) => value) };
}
