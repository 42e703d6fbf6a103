// The small parts that every view is made of.

import { address, download } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "./icons.js";

/** For an input that takes an address or a login. */
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

let fields = 0;

export function button(text, onclick, { kind, icon: name, label } = {}) {
  return h("button.button", { type: "button", class: kind, "aria-label": label, onclick }, name && icon(name), text);
}

export function iconButton(name, label, onclick) {
  return h("button.button.quiet.square", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
}

export function field(label, control, hint) {
  control.id = `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && h("small", { id: `${control.id}-hint` }, hint);
  return h("div.field", h("label", { for: control.id }, label), control, help);
}

export const check = (input, ...words) =>
  h("label.check", Object.assign(input, { type: "checkbox" }), h("span", words));

/** `choices` maps each value to its words. */
export function select(choices, value) {
  const element = h(
    "select",
    Object.entries(choices).map(([value, text]) => option(value, text)),
  );
  if (value !== undefined) element.value = value;
  return element;
}

/** For what needs no dialog. A failure is told in a toast. */
export const acting = (act) => () => act().catch((error) => toast(error.message));

export function exportButton(text, path, name, query = () => ({})) {
  return button(
    text,
    acting(() => download(path, query(), name)),
    { icon: "download" },
  );
}

export const option = (value, text) => h("option", { value }, text);

export const options = (items) => items.map(({ id, name }) => option(id, name));

/** `kind` is info, good, warning or error. */
export function note(kind, ...children) {
  const symbol = { info: "info", good: "check" }[kind] ?? "warning";
  return h("div.note", { class: kind, role: kind === "error" && "alert" }, icon(symbol), h("div", children));
}

export const working = (text) => h("p.working", text);

export function showError(outlet, error) {
  if (error.name !== "AbortError") fill(outlet, note("error", error.message));
}

export function heading(title, subtitle, ...actions) {
  return h(
    "div.heading",
    h("div", h("h1", { tabindex: -1 }, title), h("p.muted", subtitle)),
    h("div.actions", actions),
  );
}

export function empty(symbol, title, text, action) {
  return h("div.empty", icon(symbol), h("h2", title), h("p.muted", text), action);
}

/** A face crop, which may have expired. */
export function crop(source, alt, missing = "No crop") {
  const frame = h("div.crop");
  const giveUp = () => fill(frame, icon("person"), h("small", missing));
  if (!source) return giveUp();
  return fill(frame, h("img", { loading: "lazy", src: source, alt, onerror: giveUp }));
}

export const portrait = (person) => crop(person.samples > 0 && address(`people/${person.id}/image`), "", "No samples");

export const captioned = (picture, caption) => h("figure", picture, h("figcaption.muted", h("bdi", caption)));

export const visitCrop = (id) => crop(address(`recognitions/${id}/image`), "", "Expired");

export const sampleCrop = (id) => crop(address(`samples/${id}/image`), "Face crop");

/** A stranger differs from a person by more than the words, since a person may be called anything. */
export function who(person, { linked = false } = {}) {
  if (!person) return h("span.stranger", icon("question"), "Stranger");
  const name = h("bdi", person.name);
  return linked ? h("a.name", { href: `#/people/${person.id}` }, name) : h("span.name", name);
}

const NAMELESS = { unsure: "Not sure who", poor_face: "Unclear face", no_face: "No face" };
const GUESS = "The likeliest of the enrolled people. On this camera a stranger gets a name too.";

/** A recognition's person, or why it has none. */
export function whoIs({ person, verified, reason, candidates }, options) {
  if (verified === false)
    return h("span", who(person, options), " ", h("span.badge.warning", { title: GUESS }, "unverified"));
  if (person || !NAMELESS[reason]) return who(person, options);
  const names = candidates.map(({ name }, index) => [index > 0 && " or ", h("bdi", name)]);
  const words = names.length ? h("span", "Is this ", names, "?") : NAMELESS[reason];
  return h("span.stranger", icon(reason === "no_face" ? "person" : "question"), words);
}

export function table(caption, columns, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((column) => h("th", { scope: "col" }, column)),
    ),
  );
  const body = h(
    "tbody",
    rows.map((row) =>
      h(
        "tr",
        row.map((cell) => h("td", String(cell))),
      ),
    ),
  );
  return h("div.scroller", { tabindex: 0, role: "group", "aria-label": caption }, h("table", head, body));
}

export function toast(text) {
  const element = h("div.toast", text);
  document.querySelector("#toasts").append(element);
  setTimeout(() => element.remove(), 6000);
}
