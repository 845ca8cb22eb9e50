// The files that go with the scenario in the launcher. They are read when they are attached, as a
// browser refuses a file that has changed since.
import { byId, html, refill } from "./dom.js";

let files = [];
let onChange = () => {};

export const attachments = () => files;

export function watchAttachments(listener) {
  onChange = listener;
}

/** Each has a name, and either its text or its bytes in base64. */
export function attach(all) {
  files = all;
  refill(byId("attached"), files.map(({ name }) => name), () => files.map(({ name }) =>
    html("button", { title: `Remove ${name}`, onclick: () => attach(files.filter((file) => file.name !== name)) }, `${name} ×`)));
  onChange();
}

const base64Of = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(file.size === 0 ? "" : reader.result.slice(reader.result.indexOf(",") + 1));
  reader.onerror = () => reject(reader.error);
  reader.readAsDataURL(file);
});

byId("scenario-files").addEventListener("change", async ({ target }) => {
  const added = await Promise.all([...target.files].map(async (file) => ({ name: file.name, base64: await base64Of(file) })));
  target.value = "";
  attach([...files.filter((old) => !added.some(({ name }) => old.name === name || old.name.endsWith(`/${name}`))), ...added]);
});
