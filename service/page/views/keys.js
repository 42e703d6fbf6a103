// Making and revoking named keys.

import { ask, showSecret } from "../components/dialogs.js";
import { pagedList } from "../components/paged-list.js";
import { ACTIONS, tableOf } from "../components/records.js";
import { button, empty, field, heading, select, ticks } from "../components/widgets.js";
import { post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { ROLES } from "../lib/session.js";
import { cameraName, state } from "../lib/store.js";

const RIGHTS =
  "A receptionist sees who is and was here. A viewer also sees samples, and exports. An admin changes things. " +
  "A device, such as a doorbell, only posts frames.";
const LIMITS = "A key for some cameras sees nothing of the others, and changes nothing that the whole site shares.";

function addKey() {
  const [name, role] = [h("input", { required: true, autofocus: true, placeholder: "Front desk" }), select(ROLES)];
  const reach = select({ all: "Every camera, also later ones", some: "Only some cameras" });
  const cameras = ticks("Which cameras", Object.fromEntries(state.cameras.map(({ id, name }) => [id, name])));
  cameras.element.hidden = true;
  reach.addEventListener("change", () => (cameras.element.hidden = reach.value === "all"));

  async function act() {
    const camera_ids = reach.value === "all" ? null : cameras.ticked();
    if (camera_ids?.length === 0) throw new Error("Tick at least one camera.");
    showSecret("The new key", "Key", (await post("keys", { name: name.value, role: role.value, camera_ids })).key);
  }

  const content = [
    field("Name", name, "The audit keeps it, so name a place or a job."),
    field("Role", role, RIGHTS),
    state.cameras.length > 0 && [field("Cameras", reach, LIMITS), cameras.element],
  ];
  ask({ title: "Make a key", content, verb: "Make", act });
}

function cellsOf({ id, name, role, cameras, created_at }) {
  const content = h("p", h("bdi.name", name), " stops working at once, and whoever uses it is signed out.");
  const revoke = () =>
    ask({ title: "Revoke this key?", content, verb: "Revoke", danger: true, act: () => remove(`keys/${id}`) });
  const revoking = button("Revoke", revoke, { kind: "link" });
  return [h("bdi.name", name), ROLES[role], h("bdi", cameras), moment(created_at), revoking];
}

export async function keysView({ signal }) {
  const nothing = () =>
    empty("key", "No named keys", "Give each desk or program its own, so that the audit tells them apart.");
  const keys = await pagedList(signal, {
    path: "keys",
    size: null,
    ...tableOf("Keys", ["Name", "Role", "Cameras", "Made", ACTIONS], cellsOf),
    dress: (key) => ({ ...key, cameras: key.camera_ids?.map(cameraName).join(", ") ?? "All" }),
    nothing,
  });
  return [
    heading("Keys", "Beside the service's main key", button("Make a key", addKey, { kind: "primary", icon: "plus" })),
    keys.element,
  ];
}
