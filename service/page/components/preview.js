// A camera's live picture with its boxes and names. It asks for pictures only while somebody can see them.

import { get } from "../lib/api.js";
import { fill, h, place, setText, svg } from "../lib/dom.js";
import { onBeat, state } from "../lib/store.js";
import { limiter, pause, repeat } from "../lib/timing.js";
import { whoIs } from "./widgets.js";

const INTERVAL = 200;
const NO_PICTURE = { connecting: "Connecting…", offline: "No picture", paused: "Paused" };
// Of the browser's six connections, half stay free for crops and clicks.
const inTurn = limiter(3);

export function zoneShapes(zones, selected) {
  return zones.map((zone) =>
    svg(`polygon.${zone.mode}`, { points: zone.points.join(" "), class: zone === selected && "selected" }),
  );
}

function faceBox({ box, recognition }, picture) {
  const kind = !recognition ? "undecided" : recognition.person ? "named" : "unnamed";
  const label = recognition && h("span.label", whoIs(recognition));
  const element = place(h("div.face", { class: kind }, label), box, picture);
  element.classList.toggle("guessed", recognition?.verified === false);
  element.classList.toggle("low", box.y + box.height > 0.85 * picture.height);
  element.classList.toggle("right", box.x > 0.6 * picture.width);
  return element;
}

function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
}

/** Returns `{element, zones}`. */
export function preview(camera, signal) {
  const canvas = h("canvas", { role: "img" });
  const zones = svg("svg.zones", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" });
  const faces = h("div.faces");
  const message = h("p.message");
  const element = h("div.frame", canvas, zones, faces, message);
  let isOnScreen = false;

  function say(text) {
    setText(message, text);
    element.classList.toggle("stale", Boolean(text));
    if (text) fill(faces);
  }

  function hindrance() {
    if (state.outage) return "The service does not answer";
    if (!camera.url && camera.enabled)
      return camera.frigate_name ? "Frigate sends its pictures" : "It sends its own pictures";
    return NO_PICTURE[camera.status];
  }

  function update() {
    camera = state.cameras.find(({ id }) => id === camera.id) ?? { ...camera, status: "offline" };
    canvas.setAttribute("aria-label", `Live picture of ${camera.name}`);
    if (hindrance()) say(hindrance());
  }

  function isWatched() {
    const isCovered = document.querySelector("dialog[open]") && !element.closest("dialog");
    return isOnScreen && !isCovered && !document.hidden && !hindrance();
  }

  async function showNext() {
    const width = Math.min(1280, Math.max(320, Math.round(element.clientWidth * devicePixelRatio)));
    const picture = await get(`cameras/${camera.id}/preview`, { query: { width }, signal, patience: 6000 });
    const bitmap = await decode(picture.image);
    if (canvas.width !== picture.width || canvas.height !== picture.height) {
      Object.assign(canvas, { width: picture.width, height: picture.height });
      element.style.setProperty("--aspect", picture.width / picture.height);
    }
    canvas.getContext("2d").drawImage(bitmap, 0, 0);
    bitmap.close();
    if (hindrance()) return;
    say("");
    fill(
      faces,
      [...picture.bodies, ...picture.faces].map((face) => faceBox(face, picture)),
    );
  }

  const observer = new IntersectionObserver((entries) => (isOnScreen = entries.at(-1).isIntersecting));
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  say("Waiting for a picture…");
  onBeat(signal, update);
  repeat(0, signal, async () => {
    const interval = pause(INTERVAL, signal);
    try {
      await inTurn(() => isWatched() && showNext());
    } catch (error) {
      say(error.message);
      await pause(2000, signal);
    }
    await interval;
  });
  return { element, zones };
}
