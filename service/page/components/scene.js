// A visit's picture of the whole frame.

import { address } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { openDialog } from "./dialogs.js";
import { note } from "./widgets.js";

function showScene({ id, camera_name, first_seen }) {
  const frame = h("div");
  const onerror = () => fill(frame, note("info", "It has expired, or somebody in it was erased."));
  fill(frame, h("img.scene", { src: address(`recognitions/${id}/scene`), alt: "The whole frame", onerror }));
  openDialog(`${camera_name}, ${moment(first_seen)}`, () => frame, { wide: true });
}

/** A small copy, which opens the large one. */
export function sceneButton(recognition) {
  const source = address(`recognitions/${recognition.id}/scene`);
  const picture = h("img", { loading: "lazy", src: source, alt: "Show the scene", onerror: () => element.remove() });
  const element = h("button.thumbnail", { type: "button", onclick: () => showScene(recognition) }, picture);
  return element;
}
