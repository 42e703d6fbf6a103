// Modal dialogs, and forms that show why the service refused them.

import { announceChange } from "../lib/store.js";
import { fill, h } from "../lib/dom.js";
import { checkFields, pinToField } from "./faults.js";
import { button, copyable, iconButton, showError } from "./widgets.js";

/** `make` gets `{close, signal}` and returns the content. The signal aborts when the dialog closes. */
export function openDialog(title, make, { wide = false } = {}) {
  const life = new AbortController();
  const dialog = h("dialog", { class: wide && "wide", "aria-label": title });
  const close = () => dialog.close();
  dialog.addEventListener("close", () => {
    life.abort();
    dialog.remove();
    announceChange();
  });
  const content = make({ close, signal: life.signal });
  fill(dialog, h("header", h("h2", title), iconButton("close", "Close", close)), content);
  document.body.append(dialog);
  dialog.showModal();
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** `submit` gets the place for messages, where any error of its own is then shown. It never runs twice at once. */
export function form(content, buttons, submit) {
  const outlet = h("div.outlet", { "aria-live": "polite" });
  const element = h("form.stack", { novalidate: true }, content, h("footer", outlet, buttons));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.classList.contains("busy")) return;
    element.classList.add("busy");
    fill(outlet);
    try {
      checkFields(element);
      await submit(outlet, event.submitter);
    } catch (error) {
      showError(outlet, pinToField(element, error));
    } finally {
      element.classList.remove("busy");
    }
  });
  return element;
}

export const submitButton = (text, kind = "primary") => h("button.button", { type: "submit", class: kind }, text);

/** One question. The dialog closes once `act` has succeeded. `content` may be a function of the dialog's signal. */
export function ask({ title, content, verb, danger = false, wide = false, act }) {
  const make = ({ close, signal }) => {
    const buttons = [button("Cancel", close), submitButton(verb, danger ? "danger" : "primary")];
    return form(typeof content === "function" ? content(signal) : content, buttons, async () => {
      await act();
      if (signal.aborted) announceChange(); // The user closed it before the answer came.
      close();
    });
  };
  openDialog(title, make, { wide });
}

export function showSecret(title, label, secret) {
  const input = h("input", { readonly: true, value: secret, onfocus: () => input.select(), autofocus: true });
  const shown = copyable(label, input, "Copy it now: it cannot be shown again.");
  openDialog(title, ({ close }) => h("div.stack", shown, h("footer", button("Done", close))));
}
