// The part of a camera's form that asks the camera, or a recorder, for its addresses.

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { button, field, note, select, showError, working } from "./widgets.js";

/** It fills in `url` and `watch_url`. `hostIn` matches the host and the port in an address. */
export function onvifFinder({ url, watch_url, username, password }, hostIn) {
  const [choice, outlet] = [h("div"), h("div.stack")];
  let asked = null;
  let requests = 0;

  function device() {
    const [, name, port] = hostIn(url.value);
    if (!name) throw new Error("Type the camera's host into Address, and its login below.");
    const host = name.replace(/[[\]]/g, "");
    if (!url.value.trim().match(/^rt\w+:\/\//)) return { host, port: Number(port ?? 80) };
    // A stream's port is not that of ONVIF.
    return host === asked?.host ? asked : { host, port: 80 };
  }

  async function find(at, channel) {
    const request = ++requests;
    asked = at;
    fill(outlet, working("Asking the camera…"));
    try {
      const found = await post("onvif", { ...at, channel, username: username.value, password: password.value });
      if (request === requests) show(found, channel === undefined);
    } catch (error) {
      if (request === requests) showError(outlet, error);
    }
  }

  function setAddresses(main, small) {
    url.value = main;
    watch_url.value = small;
    url.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function show(found, isFirst) {
    setAddresses(found.url, found.watch_url ?? "");
    if (isFirst && found.channels.length > 1) offerChannels(found);
    fill(
      outlet,
      note("good", `It named its stream${found.watch_url ? ", and a small one to look for motion in" : ""}.`),
      found.warnings.map((warning) => note("warning", warning)),
    );
  }

  function offerChannels({ channels, channel }) {
    const names = Object.fromEntries(channels.map(({ number, name }) => [number, `${number}: ${name}`]));
    const control = select(names, channel);
    control.addEventListener("change", () => {
      setAddresses("", ""); // Or saving would take the channel that was chosen before.
      find(asked, Number(control.value));
    });
    fill(choice, field("Channel", control, `This device has ${channels.length} channels. Add a camera for each.`));
  }

  async function start() {
    const at = device();
    fill(choice);
    await find(at);
  }

  // Once another address is typed, the login may be another device's.
  url.addEventListener("input", (event) => event.isTrusted && fill(choice));
  const link = button("Find the address over ONVIF", () => start().catch((error) => showError(outlet, error)), {
    kind: "link",
  });
  return h("div.stack", h("div", link), choice, outlet);
}
