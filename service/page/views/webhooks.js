// Webhooks: what each asks for, how its deliveries go, and a test.

import { ask, showSecret } from "../components/dialogs.js";
import { pagedList } from "../components/paged-list.js";
import { acting, button, check, empty, field, heading, note, select, toast } from "../components/widgets.js";
import { patch, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, listIn, timeZone } from "../lib/format.js";
import { cameraName, state } from "../lib/store.js";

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

const typesOf = ({ types, reasons }) =>
  types?.length ? types : [...USUAL, ...(reasons?.includes("no_face") ? ["no_face"] : [])];

function ticks(legend, ids, wordsFor, chosen) {
  const boxes = ids.map((id) => h("input", { value: id, checked: chosen.includes(id) }));
  const element = h(
    "fieldset",
    h("legend", legend),
    boxes.map((box) => check(box, h("bdi", wordsFor(box.value)))),
  );
  return { element, ticked: () => boxes.filter(({ checked }) => checked).map(({ value }) => value) };
}

/** Without a webhook, it adds one. */
function editWebhook(hook = {}) {
  const url = h("input", {
    type: "url",
    required: true,
    autofocus: true,
    placeholder: "https://automation.example/hook",
  });
  const types = ticks("When", Object.keys(TYPES), (type) => TYPES[type], typesOf(hook));
  const reasons = ticks("Only if it is", Object.keys(REASONS), (reason) => REASONS[reason], hook.reasons ?? []);
  const cameraIds = [...new Set([...state.cameras.map(({ id }) => id), ...(hook.camera_ids ?? [])])];
  const cameras = ticks("Only these cameras", cameraIds, cameraName, hook.camera_ids ?? []);
  const [known, groups] = [select(KNOWN, String(hook.known ?? null)), h("input", { value: hook.groups?.join(", ") })];
  const [from, to] = (hook.hours ?? "-")
    .split("-")
    .map((time) => h("input", { type: "time", value: time.replace("24:", "00:") }));
  const minutes = h("input", { type: "number", min: 0, step: "any", value: (hook.cooldown ?? 0) / 60 });
  const [image, tz] = [h("input", { checked: hook.include_image }), hook.hours ? (hook.tz ?? "UTC") : timeZone()];

  async function act() {
    if (!types.ticked().length) throw new Error("Tick at least one kind of event.");
    // It is both a type and a reason, and a tick for one would be in vain without the other.
    const faceless = [...types.ticked(), ...reasons.ticked()].includes("no_face") ? ["no_face"] : [];
    const withFaceless = (ticked) => (ticked.length ? [...new Set([...ticked, ...faceless])] : []);
    const wishes = {
      types: withFaceless(types.ticked()),
      camera_ids: cameras.ticked(),
      reasons: withFaceless(reasons.ticked()),
      known: JSON.parse(known.value),
      groups: listIn(groups.value),
      hours: from.value || to.value ? `${from.value || "00:00"}-${to.value || "24:00"}` : null,
      tz,
      cooldown: 60 * minutes.value,
      include_image: image.checked,
    };
    if (hook.id) await patch(`webhooks/${hook.id}`, wishes);
    else
      showSecret(
        "The webhook is added",
        "Signing secret",
        (await post("webhooks", { url: url.value, ...wishes })).secret,
      );
  }

  const content = [
    !hook.id && field("Address", url),
    types.element,
    reasons.element,
    cameraIds.length > 0 && cameras.element,
    h("div.pair", field("Who", known), field("Only these groups", groups)),
    h("div.pair", field("From", from, tz), field("To", to)),
    field("Cool-down in minutes", minutes, "The same event for the same camera and person comes once in so long."),
    check(image, "Send the face along"),
  ];
  ask({ title: hook.id ? "Edit webhook" : "Add a webhook", content, verb: "Save", act });
}

function wishesOf({ types, camera_ids, reasons, known, groups, hours, tz, cooldown, include_image }) {
  const parts = [
    typesOf({ types, reasons }).map((type) => TYPES[type]).join(", "),
    reasons?.map((reason) => REASONS[reason]).join(", "),
    camera_ids?.map(cameraName).join(", "),
    known !== null && KNOWN[known],
    groups?.join(", "),
    hours && `${hours} ${tz ?? "UTC"}`,
    cooldown && `once in ${count(cooldown / 60, "minute")}`,
    include_image && "with the face",
  ];
  return parts.filter(Boolean).join(" · ");
}

function webhookCard(hook) {
  const path = `webhooks/${hook.id}`;
  const test = acting(async () => toast((await post(`${path}/test`)).error ?? "The test was delivered."));
  const content = h("p", h("bdi.name", hook.url), " gets no more events, nor those that wait for it.");
  const removing = () =>
    ask({ title: "Remove this webhook?", content, verb: "Remove", danger: true, act: () => remove(path) });
  return h(
    "li.card.panel.stack",
    h("div", h("h2", hook.url), h("p.muted", wishesOf(hook))),
    hook.error && note("warning", `${hook.error} Waiting: ${count(hook.waiting, "event")}.`),
    h(
      "div.actions",
      button("Send a test", test),
      button("Edit", () => editWebhook(hook)),
      button("Remove", removing, { kind: "risky" }),
    ),
  );
}

export async function webhooksView({ signal }) {
  const nothing = () =>
    empty("bell", "No webhooks", "Tell another program of, say, a stranger at the back door after 22:00, once.");
  const hooks = await pagedList(signal, {
    path: "webhooks",
    list: h("ul.stack"),
    make: webhookCard,
    nothing,
    every: 5000,
  });
  const adding = button("Add a webhook", () => editWebhook(), { kind: "primary", icon: "plus" });
  return [heading("Webhooks", "Alerts for other programs", adding), hooks.element];
}
