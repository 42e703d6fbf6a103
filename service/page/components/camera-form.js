// Adding, correcting and removing a camera. Saving tests it, and names the fault.

import { get, patch, post, remove } from "../lib/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { announceChange, state } from "../lib/store.js";
import { pause } from "../lib/timing.js";
import { BODIES_COST } from "./bodies-offer.js";
import { ask, form, openDialog, submitButton } from "./dialogs.js";
import { onvifFinder } from "./onvif-finder.js";
import { button, check, field, note, select, toast, VERBATIM, working } from "./widgets.js";

export const TURNS = { 0: "As it comes", 90: "Turn right", 180: "Turn by 180°", 270: "Turn left" };
export const DIRECTIONS = { in: "Way in", out: "Way out" };
const SWITCHES = { verify_tls: false, economy: false, bodies: false, scenes: false, closed_set: false };
const NEW = { name: "", url: "", rotate: 0, ...SWITCHES };

/** Of an address, or of a bare host. */
const hostIn = (text) => text.trim().match(/^(?:\w+:\/\/)?(?:[^/]*@)?(\[[^\]]*\]|[^:/?#]*)(?::(\d+))?/);
const hostOf = (text) => hostIn(text)[1].toLowerCase();

async function tested(camera, signal) {
  while (camera.status === "connecting") {
    await pause(400, signal);
    camera = await get(`cameras/${camera.id}`, { signal });
  }
  return camera;
}

function removeCamera(camera) {
  const back = camera.frigate_name && " It returns with Frigate's next event, so pause it to ignore those.";
  ask({
    title: "Remove this camera?",
    content: h(
      "p",
      h("bdi.name", camera.name),
      " will no longer be watched. Its recognitions stay in the history.",
      back,
    ),
    verb: "Remove",
    danger: true,
    act: () => remove(`cameras/${camera.id}`),
  });
}

/** By their names in the API. */
function makeControls() {
  const number = (min, max, step) => h("input", { type: "number", min, max, step, placeholder: "The service's" });
  return {
    name: h("input", { required: true, autofocus: true, placeholder: "Front door", autocomplete: "off" }),
    url: h("input", { inputmode: "url", placeholder: "rtsp://camera.example/stream", ...VERBATIM }),
    username: h("input", VERBATIM),
    password: h("input", { type: "password", autocomplete: "new-password" }),
    direction: select({ "": "None", ...DIRECTIONS }),
    rotate: select(TURNS),
    aspect: h("input", { placeholder: "As it comes", ...VERBATIM }),
    verify_tls: select({ false: "Accept any", true: "Only a trusted one" }),
    watch_url: h("input", { inputmode: "url", ...VERBATIM }),
    economy: select({ false: "Every frame", true: "Only key frames" }),
    bodies: select({ false: "Faces", true: "Faces and bodies" }),
    scenes: select({ false: "The face", true: "The face and the whole scene" }),
    closed_set: select({ false: "Anybody", true: "Only enrolled people" }),
    strictness: number(-1, 1, "any"),
    min_face: number(24, 4096, 1),
    fps: number(1, 60, "any"),
  };
}

function valueOf(name, { value, type }) {
  if (name === "direction") return value || null;
  if (type === "number" || type === "select-one")
    return value === "" ? null : type === "number" ? Number(value) : JSON.parse(value);
  return (name === "password" ? value : value.trim()) || null;
}

/** Without a camera, it adds one. */
export function editCamera(camera = null) {
  openDialog(camera ? "Edit camera" : "Add a camera", ({ close, signal }) => {
    const controls = makeControls();
    const { name, url, username, password } = controls;
    for (const [key, control] of Object.entries(controls)) control.name = key;
    const [sends, follows, elsewhere] = [h("input"), h("input"), h("span")];
    const sending = check(sends, "It has no stream, and sends photos, as a doorbell does.");
    const following = check(follows, "Send the stored password to ", elsewhere);
    const namesake = note("warning", "Another camera has this name, so the history will not tell them apart.");
    const [submit, target] = [submitButton("Add and test"), h("p.muted")];
    const removal = button("Remove camera", () => (close(), removeCamera(camera)), { kind: "risky" });
    const stream = h(
      "div.stack",
      field("Address", url, "The stream's address: rtsp, rtsps, rtmp, http or https. Or the camera's host, to ask it."),
      h("div.pair", field("Username", username), field("Password", password)),
      following,
      onvifFinder(controls, hostIn),
    );
    const direction = field(
      "Direction",
      controls.direction,
      "At a door, the way that those who face it are going. Each named visit is then an entry or an exit, past ones too.",
    );
    const more = h(
      "details",
      h("summary", "More"),
      h(
        "div.stack",
        field("Follow", controls.bodies, `With bodies, somebody who shows no face is logged too. ${BODIES_COST}`),
        field("Keep of each visit", controls.scenes, "A scene shows what happened, and whoever else was there."),
        field(
          "Who passes here",
          controls.closed_set,
          "With only enrolled people, every usable face gets a name. So does a stranger's, marked as unverified.",
        ),
        h(
          "div.pair",
          field("Picture", controls.rotate, "Any zones turn with it."),
          field("TLS certificate", controls.verify_tls),
        ),
        field("True shape", controls.aspect, "Width to height, such as 16:9, if a recorder squeezes the picture."),
        field(
          "Small stream",
          controls.watch_url,
          "Of the same view. The large one is then decoded only while something moves. " +
            "It follows the address to another host, or is cleared if the path changes too.",
        ),
        h("div.pair", field("While nothing moves", controls.economy), field("Frames a second", controls.fps)),
        h(
          "div.pair",
          field("Strictness", controls.strictness, "From -1 to 1. Higher gives fewer false names, and more misses."),
          field("Smallest face, in pixels", controls.min_face),
        ),
      ),
    );
    const saved = () => (camera ? { ...camera, fps: camera.wanted_fps } : NEW);

    function showChoices() {
      const isTaken = (other) =>
        other.id !== camera?.id && other.name.toLowerCase() === name.value.trim().toLowerCase();
      const keepsPassword = camera?.username && username.value && !password.value && !url.value.includes("@");
      namesake.hidden = !state.cameras.some(isTaken);
      following.hidden = !keepsPassword || hostOf(url.value) === hostOf(camera.url);
      if (elsewhere.textContent !== hostOf(url.value)) follows.checked = false;
      setText(elsewhere, hostOf(url.value));
      url.required = !(stream.hidden = sends.checked);
    }

    function showSaved() {
      for (const [key, control] of Object.entries(controls)) control.value = saved()[key] ?? "";
      [removal.hidden, sending.hidden, sends.checked] = [!camera, Boolean(camera), camera?.url === ""];
      password.placeholder = camera?.username ? "Unchanged" : "";
      if (camera) submit.textContent = "Save and test";
      setText(
        target,
        sends.checked && !camera.frigate_name ? `Post its photos to /v1/cameras/${camera.id}/frames.` : "",
      );
      showChoices();
    }

    /** Only what was changed, since the service never shows a password and may have masked part of the address. */
    function changes() {
      const given = Object.entries(controls).filter(([, control]) => !(sends.checked && stream.contains(control)));
      const values = given.map(([key, control]) => [key, valueOf(key, control)]);
      const body = Object.fromEntries(values.filter(([key, value]) => value !== (saved()[key] ?? null)));
      return { ...(body.username === null && { password: null }), ...body, ...(camera && { version: camera.version }) };
    }

    async function save(outlet) {
      if (!following.hidden && !follows.checked) {
        throw new Error("The address names another host. Type its password, or tick that the stored one may go there.");
      }
      const isNew = !camera;
      camera = await (camera ? patch(`cameras/${camera.id}`, changes()) : post("cameras", changes()));
      showSaved();
      announceChange();
      if (!camera.url && isNew) return fill(outlet, note("good", "It is saved, and waits for photos."));
      fill(outlet, working("Testing the connection…"));
      const { status, error } = await tested(camera, signal);
      if (status !== "offline") {
        toast(`${camera.name} is ${camera.url ? status : "saved"}.`);
        return close();
      }
      const advice = "It is saved, and the service keeps trying. Correct it here, or remove it.";
      return fill(outlet, note("error", h("strong", error ?? "The camera is offline."), h("p", advice)));
    }

    showSaved();
    const content = [field("Name", name), namesake, stream, sending, target, direction, more];
    const element = form(content, [removal, submit], save);
    element.addEventListener("input", showChoices);
    return element;
  });
}
