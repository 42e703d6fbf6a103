// What is wrong with a form, in the words of its labels, and beside the field that it concerns.

const labelOf = (control) => `“${control.labels[0]?.textContent ?? control.ariaLabel}”`;
const figure = (text) => Number(text).toLocaleString();

function faultOf({ validity, type, tagName, min, max, title, validationMessage }) {
  if (validity.badInput) return type === "number" ? "must be a number." : "is not complete.";
  if (validity.valueMissing) return tagName === "SELECT" ? "needs a choice." : "must be filled in.";
  if (validity.rangeOverflow) return type === "number" ? `must be at most ${figure(max)}.` : "is too far ahead.";
  if (validity.rangeUnderflow) return `must be at least ${figure(min)}.`;
  if (validity.stepMismatch) return "must be a whole number.";
  return `is not right. ${validity.patternMismatch ? title : validationMessage}`;
}

/** Unfolds whatever hides a control, and puts the cursor into it. */
function reveal(control) {
  control.closest("details")?.setAttribute("open", "");
  control.focus();
}

/** Throws the fault of the first field that has one. A field of a part that is not in use is not looked at. */
export function checkFields(form) {
  const wrong = [...form.elements].find(
    (control) => control.willValidate && !control.validity.valid && !control.closest("[hidden]"),
  );
  if (!wrong) return;
  reveal(wrong);
  throw new Error(`${labelOf(wrong)} ${faultOf(wrong)}`);
}

/** Rewords a refusal that begins with the API's name for one of the form's fields, and reveals that field. */
export function pinToField(form, error) {
  const [, name, cause] = error.message.match(/^(\w+): (.*)/s) ?? [];
  const control = error.status && name && form.elements.namedItem(name);
  if (!control?.labels) return error;
  reveal(control);
  return new Error(`${labelOf(control)}: ${cause}`);
}
