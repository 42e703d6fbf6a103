// Telling people of one name apart. A visit or a finding gives no external id, so the page looks those up.

import { all } from "./api.js";

let externalIds = new Map();

export async function loadNamesakes(signal) {
  const namesakes = await all("people", { query: { namesakes: true }, signal });
  externalIds = new Map(namesakes.map(({ id, external_id }) => [id, external_id]));
}

/** A person's name, and their external id if that is at hand or they have a namesake. */
export function fullName({ id, name, external_id = externalIds.get(id) }) {
  return external_id ? `${name} (${external_id})` : name;
}
