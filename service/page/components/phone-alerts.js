// The short way to a stranger's face on a phone: a topic of its own on an ntfy server.

import { patch, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { timeZone } from "../lib/format.js";
import { form, openDialog, submitButton } from "./dialogs.js";
import { button, copyable, field, note, VERBATIM, working } from "./widgets.js";

const LETTERS = "abcdefghijkmnpqrstuvwxyz23456789";
const WISHES = { name: "Phone", types: ["unknown"], reasons: ["stranger"], cooldown: 600, cooldown_per: "face" };
const TOPIC = { required: true, pattern: "[\\w\\-]{1,64}", title: "Use letters, digits, - and _.", ...VERBATIM };
const PUBLIC =
  "The faces pass through this server, and whoever knows the topic can see them. ntfy.sh is public; you can run your own.";

/** Hard to guess, and easy to type on a phone. */
function newTopic() {
  const word = () => Array.from(crypto.getRandomValues(new Uint8Array(5)), (byte) => LETTERS[byte % 32]).join("");
  return ["face", word(), word(), word()].join("-");
}

function addressOf(server, topic) {
  const [, scheme, host] = server.trim().match(/^(?:(\w+):\/\/)?(.*?)\/*$/);
  return `${/^(http|ntfy)$/i.test(scheme) ? "ntfy" : "ntfys"}://${host}/${topic.trim()}`;
}

function alertPhone() {
  openDialog("Alert my phone", ({ close }) => {
    const topic = h("input", { ...TOPIC, value: newTopic(), onfocus: () => topic.select() });
    const server = h("input", { required: true, value: "https://ntfy.sh", inputmode: "url", ...VERBATIM });
    let hook;

    async function save(outlet) {
      const url = addressOf(server.value, topic.value);
      hook = await (hook ? patch(`webhooks/${hook.id}`, { url }) : post("webhooks", { url, tz: timeZone(), ...WISHES }));
      fill(outlet, working("Sending a test…"));
      const { delivered, error } = await post(`webhooks/${hook.id}/test`);
      const advice = "It is saved. Correct it here, or remove it under Site, Webhooks.";
      if (error) fill(outlet, note(delivered ? "warning" : "error", h("strong", error), h("p", advice)));
      else fill(outlet, note("good", "A test is on its way to your phone. From now on, so is each stranger's face."));
    }

    const content = [
      h("p", "Install the app ntfy on your phone, and subscribe to this topic in it."),
      copyable("Topic", topic, "It is a secret, and is not shown again."),
      field("Server", server, PUBLIC),
      h("p.muted", "You hear of the same stranger once in ten minutes. For more choices and apps, see Site, Webhooks."),
    ];
    return form(content, [button("Close", close), submitButton("Save and test")], save);
  });
}

export const phoneButton = (kind) => button("Alert my phone", alertPhone, { kind, icon: "bell" });
