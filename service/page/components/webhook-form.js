// Adding and changing a webhook, and its choices in words.

import { patch, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, timeZone } from "../lib/format.js";
import { cameraName, state } from "../lib/store.js";
import { ask, showSecret } from "./dialogs.js";
import { groupChooser } from "./groups.js";
import { field, select, ticks, VERBATIM } from "./widgets.js";

const TYPES = {
  recognized: "Somebody is named",
  unknown: "Somebody has no name",
  no_face: "Somebody shows no face",
  corrected: "A visit is corrected",
  ended: "A visit ends",
  camera_offline: "A camera goes offline",
  camera_online: "A camera is back",
};
const USUAL = ["recognized", "unknown", "corrected", "ended"];
const KNOWN = { null: "Everybody", true: "Anybody enrolled", false: "Anybody without a name" };
const REASONS = {
  stranger: "Clearly a stranger",
  unsure: "A near miss",
  poor_face: "An unclear face",
  no_face: "A body with no face",
};
const DAYS = {
  mon: "Monday",
  tue: "Tuesday",
  wed: "Wednesday",
  thu: "Thursday",
  fri: "Friday",
  sat: "Saturday",
  sun: "Sunday",
};
const PER = { face: "Each face", camera: "Each camera" };
const MINUTES = { type: "number", min: 0, max: 31 * 24 * 60, step: "any" };
const PICTURES = { none: "None", face: "The face", scene: "The whole scene" };
const ADDRESS = { name: "url", inputmode: "url", autofocus: true, ...VERBATIM };
const ADDRESSES = {
  "A program": "https://HOST/PATH",
  ntfy: "ntfys://HOST/TOPIC",
  Telegram: "tgram://BOT_TOKEN/CHAT_ID",
  Slack: "slack://BOT_TOKEN/#CHANNEL",
  Discord: "discord://WEBHOOK_ID/WEBHOOK_TOKEN",
  Pushover: "pover://USER_KEY@APP_TOKEN",
  Gotify: "gotifys://HOST/APP_TOKEN",
  Matrix: "matrixs://ACCESS_TOKEN@HOST/#ROOM",
  Signal: "signal://HOST:PORT/FROM_NUMBER/TO_NUMBER",
  "E-mail": "mailtos://USER:PASSWORD@DOMAIN?smtp=SERVER&to=ADDRESS",
};
const FOR_A_PERSON = /^((?!https?:)\w+:\/\/|https:\/\/((\w+\.)?discord(app)?\.com|hooks\.slack\.com\/services)\/)/i;

/** To the API, a topic's link would be the address of a program. */
const addressIn = ({ value }) => value.trim().replace(/^https:\/\/(?=ntfy\.sh\/)/, "ntfys://");

function typesOf({ types, reasons, url = "" }) {
  const usual = USUAL.filter((type) => type !== "ended" || !/^(?!http)\w/.test(url));
  return types?.length ? types : [...usual, ...(reasons?.includes("no_face") ? ["no_face"] : [])];
}

function addressHelp() {
  const forms = Object.entries(ADDRESSES).map(([title, form]) => [h("dt", title), h("dd", h("code", form))]);
  return h("details", h("summary", "What an address looks like"), h("dl.addresses", forms));
}

/** A person wants the picture, and no second message when a visit ends. What the user has set by hand stays. */
function suitToAddress(url, picture, ending) {
  const touched = new Set();
  for (const control of [picture, ending]) control.addEventListener("change", () => touched.add(control));
  url.addEventListener("input", () => {
    const isForAPerson = FOR_A_PERSON.test(addressIn(url));
    if (!touched.has(picture)) picture.value = isForAPerson ? "face" : "none";
    if (!touched.has(ending)) ending.checked = !isForAPerson;
  });
}

/** Without a webhook, it adds one. */
export function editWebhook(hook = {}) {
  const placeholder = hook.id ? `Unchanged: ${hook.url}` : "ntfys://ntfy.sh/TOPIC";
  const url = h("input", { ...ADDRESS, required: !hook.id, placeholder });
  const name = h("input", { value: hook.name, autocomplete: "off" });
  const types = ticks("When", TYPES, typesOf(hook));
  const reasons = ticks("Only if it is", REASONS, hook.reasons);
  const cameraIds = [...state.cameras.map(({ id }) => id), ...(hook.camera_ids ?? [])];
  const cameraNames = Object.fromEntries(cameraIds.map((id) => [id, cameraName(id)]));
  const cameras = ticks("Only these cameras", cameraNames, hook.camera_ids);
  const known = select(KNOWN, String(hook.known ?? null));
  const groups = groupChooser("Only these groups", hook.groups ?? []);
  const days = ticks("Only these days", DAYS, hook.days);
  const [from, to] = (hook.hours ?? "-")
    .split("-")
    .map((time) => h("input", { type: "time", value: time.replace("24:", "00:") }));
  const tz = hook.tz ?? (hook.hours || hook.days?.length ? "UTC" : timeZone());
  const minutes = h("input", { ...MINUTES, value: (hook.cooldown ?? 0) / 60 });
  const per = select(PER, hook.cooldown ? hook.cooldown_per : "face");
  const picture = select(PICTURES, hook.include_image ? hook.image : "none");
  const ending = types.boxes.find(({ value }) => value === "ended");
  if (!hook.id) suitToAddress(url, picture, ending);

  async function act() {
    if (!types.ticked().length) throw new Error("Tick at least one kind of event.");
    // It is both a type and a reason, and a tick for one would be in vain without the other.
    const faceless = [...types.ticked(), ...reasons.ticked()].includes("no_face") ? ["no_face"] : [];
    const withFaceless = (ticked) => (ticked.length ? [...new Set([...ticked, ...faceless])] : []);
    const body = {
      url: addressIn(url) || undefined,
      name: name.value.trim() || null,
      types: withFaceless(types.ticked()),
      camera_ids: cameras.ticked(),
      reasons: withFaceless(reasons.ticked()),
      known: JSON.parse(known.value),
      groups: groups.chosen(),
      days: days.ticked(),
      hours: from.value || to.value ? `${from.value || "00:00"}-${to.value || "24:00"}` : null,
      tz,
      cooldown: 60 * minutes.value,
      cooldown_per: per.value,
      ...(picture.value === "none" ? { include_image: false } : { image: picture.value }),
    };
    const { secret } = await (hook.id ? patch(`webhooks/${hook.id}`, body) : post("webhooks", body));
    if (secret) showSecret(hook.id ? "The webhook is saved" : "The webhook is added", "Signing secret", secret);
  }

  const content = [
    field("Address", url),
    addressHelp(),
    field("Name", name),
    types.element,
    reasons.element,
    cameraIds.length > 0 && cameras.element,
    field("Who", known),
    groups.element,
    days.element,
    h("div.pair", field("From", from, tz), field("To", to)),
    h(
      "div.pair",
      field("Cool-down in minutes", minutes, "The same event comes once in so long, up to 31 days."),
      field("Cool-down for", per, "With each face, one stranger does not quiet the next."),
    ),
    field("Picture", picture, "A scene needs a camera that keeps scenes. Any other sends the face."),
  ];
  ask({ title: hook.id ? "Edit webhook" : "Add a webhook", content, verb: "Save", act });
}

export function wishesOf(hook) {
  const { camera_ids, reasons, known, groups, days, hours, tz, cooldown, cooldown_per, include_image, image } = hook;
  const when = [...(days ?? []).map((day) => DAYS[day]), hours].filter(Boolean);
  const parts = [
    typesOf(hook)
      .map((type) => TYPES[type])
      .join(", "),
    reasons?.map((reason) => REASONS[reason]).join(", "),
    camera_ids?.map(cameraName).join(", "),
    known !== null && KNOWN[known],
    groups?.join(", "),
    when.length && `${when.join(", ")} ${tz ?? "UTC"}`,
    cooldown && `once in ${count(cooldown / 60, "minute")} for each ${cooldown_per}`,
    include_image && `with the ${image}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
