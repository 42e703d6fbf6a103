// The small parts that every view is made of.

import { address, download } from "../lib/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { fullName } from "../lib/names.js";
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

/** `name()` gives the file's name, and `query()` what it is to hold. */
export function exportButton(text, path, name, query = () => ({})) {
  return button(
    text,
    acting(() => download(path, query(), name())),
    { icon: "download" },
  );
}

/** A field with a button that copies its text. */
export function copyable(label, input, hint) {
  function copy() {
    input.select();
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    const isCopied = document.execCommand("copy");
    setText(copying, isCopied ? "Copied" : "Copy it by hand");
  }
  const copying = button("Copy", copy);
  const element = field(label, input, hint);
  copying.ariaLive = "polite";
  input.addEventListener("input", () => setText(copying, "Copy"));
  input.after(h("div.with-button", copying));
  copying.before(input);
  return element;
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

/** Boxes to tick. `choices` maps each value to its words. Returns `{element, boxes, ticked}`. */
export function ticks(legend, choices, chosen) {
  const boxes = Object.keys(choices).map((value) => h("input", { value, checked: chosen?.includes(value) }));
  const labels = boxes.map((box) => check(box, h("bdi", choices[box.value])));
  const ticked = () => boxes.filter(({ checked }) => checked).map(({ value }) => value);
  return { element: h("fieldset", h("legend", legend), labels), boxes, ticked };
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

/** A person's portrait above their name. */
export const portraitOf = (person) =>
  captioned(crop(address(`people/${person.id}/image`), "", "No samples"), fullName(person));

export const visitCrop = (id) => crop(address(`recognitions/${id}/image`), "", "Expired");

export const sampleCrop = (id) => crop(address(`samples/${id}/image`), "Face crop");

/** A person's name, or the mark of a stranger. That differs by more than its words, since a name may be anything.
 *
 * Any external id follows the name, unless it is `bare` because the id stands beside it anyway.
 */
export function who(person, { linked = false, bare = false } = {}) {
  if (!person) return h("span.stranger", icon("question"), "Stranger");
  const name = h("bdi", bare ? person.name : fullName(person));
  return linked ? h("a.name", { href: `#/people/${person.id}` }, name) : h("span.name", name);
}

const NAMELESS = { unsure: "Not sure who", poor_face: "Unclear face", no_face: "No face" };
const GUESS = "The likeliest of the enrolled people. On this camera a stranger gets a name too.";

/** A recognition's person, or why it has none. */
export function whoIs({ person, verified, reason, candidates }, options) {
  if (verified === false)
    return h("span", who(person, options), " ", h("span.badge.warning", { title: GUESS }, "unverified"));
  if (person || !NAMELESS[reason]) return who(person, options);
  const names = candidates.map((each, index) => [index > 0 && " or ", h("bdi", fullName(each))]);
  const words = names.length ? h("span", "Is this ", names, "?") : NAMELESS[reason];
  return h("span.stranger", icon(reason === "no_face" ? "person" : "question"), words);
}

/** Tells something in passing. With `undo`, it has a button for that, and stays longer. */
export function toast(text, undo) {
  const takeBack = acting(() => (element.remove(), undo()));
  const element = h("div.toast", h("span", text), undo && button("Undo", takeBack, { kind: "link" }));
  document.querySelector("#toasts").append(element);
  setTimeout(() => element.remove(), undo ? 15_000 : 6000);
}
