// One camera on the live view: its picture, its health and its controls.

import { patch } from "../lib/api.js";
import { DIRECTIONS, editCamera, TURNS } from "./camera-form.js";
import { fill, h, setText, syncList } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { preview, zoneShapes } from "./preview.js";
import { isAdmin, isCameraAdmin } from "../lib/session.js";
import { announceChange, state } from "../lib/store.js";
import { acting, button, note } from "./widgets.js";
import { editZones } from "./zones.js";

const STATUS = { online: "Online", connecting: "Connecting", offline: "Offline", paused: "Paused", unknown: "Unknown" };

function figures({ status, url, fps, dropped, zones }) {
  const parts = [
    status === "online" && url && `${fps.toFixed(1)} fps`,
    dropped && `${dropped.toLocaleString()} dropped`,
  ];
  return [...parts, zones.length && count(zones.length, "zone")].filter(Boolean).join(" · ");
}

/** Returns `{element, update, stop}`. */
export function cameraTile(camera) {
  const life = new AbortController();
  const picture = preview(camera, life.signal);
  const [name, status, health, faults] = [h("bdi"), h("span.status"), h("span"), h("div.faults")];
  const toggle = acting(() => patch(`cameras/${camera.id}`, { enabled: !camera.enabled }).then(announceChange));
  const pausing = button("Pause", toggle, { kind: "quiet" });
  const controls = isCameraAdmin() && [
    pausing,
    button("Zones", () => editZones(camera), { kind: "quiet", icon: "zone" }),
    isAdmin() && button("Edit", () => editCamera(camera), { kind: "quiet", icon: "edit" }),
  ];
  const direction = h("span.badge");
  const meta = h("p.meta", status, direction, health);
  const caption = h("div.caption", h("div", h("h2", name), meta), h("div.actions", controls));
  const element = h("article.card.camera", h("div.stage", picture.element), caption, faults);

  function update(now) {
    camera = now;
    fill(picture.zones, zoneShapes(camera.zones));
    element.setAttribute("aria-label", camera.name);
    setText(name, camera.name);
    status.dataset.status = state.outage ? "unknown" : camera.status;
    setText(status, STATUS[status.dataset.status]);
    setText(direction, DIRECTIONS[camera.direction] ?? "");
    direction.hidden = !camera.direction;
    setText(health, state.outage ? "" : figures(camera));
    setText(pausing, camera.enabled ? "Pause" : "Resume");
    const watch = camera.watch_error && `Its small stream is not in use. ${camera.watch_error}`;
    const overload = camera.overloaded && "Frames are being passed over for lack of time.";
    const turn =
      camera.suggested_rotate !== null &&
      `Its faces are not upright, so nobody is named. Edit it, and choose “${TURNS[camera.suggested_rotate]}”.`;
    const shape =
      camera.suggested_aspect &&
      `Its faces look squeezed, so few are named. Edit it, and give its true shape as ${camera.suggested_aspect}.`;
    const closed = camera.closed_set && "Strangers get names here: this camera takes everybody to be enrolled.";
    const warnings = [camera.error, watch, overload, turn, shape, closed];
    syncList(faults, warnings.filter(Boolean), (text) => note("warning", text));
  }

  return { element, update, stop: () => life.abort() };
}
