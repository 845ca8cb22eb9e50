// The dialog that starts a run from an example, from pasted text, or from an earlier run.
import { openRun } from "./address.js";
import { get, postScenario } from "./api.js";
import { byId, html, once, refill } from "./dom.js";
import { editor, loadKeys, markError } from "./editor.js";

const FIRST = "live.conf";
const CHECK_AFTER_MS = 500;
const UNNAMED = "scenario";

/** Their text is read when they are attached: a browser refuses a file that has changed since. */
const files = new Map();
let examples;
let typed;
let checkTimer;

const example = () => examples.find(({ text }) => text === editor.getValue());
const sourceOf = (name) => ({ name, text: editor.getValue(), files: [...files].map(([file, text]) => ({ name: file, text })) });

function showError(name, error) {
  byId("launch-error").textContent = error ?? "";
  markError(name, error);
}

/** Returns what the scenario is about, if it can be read. */
async function check() {
  const source = sourceOf(UNNAMED);
  const { subject, error } = await postScenario("check", source);
  if (source.text === editor.getValue()) {
    showError(UNNAMED, error);
    byId("launch-name").placeholder = example()?.name ?? subject ?? "";
  }
  return subject;
}

function checkSoon() {
  clearTimeout(checkTimer);
  checkTimer = setTimeout(() => check().catch((error) => showError(UNNAMED, error.message)), CHECK_AFTER_MS);
}

function onFilesChanged() {
  refill(byId("attached"), [...files.keys()], () => [...files.keys()].map((name) =>
    html("button", { title: `Remove ${name}`, onclick: () => files.delete(name) && onFilesChanged() }, `${name} ×`)));
  checkSoon();
}

function replaceText(text) {
  if (!example() && editor.getValue().trim()) typed = editor.getValue();
  byId("undo-example").hidden = typed === undefined || typed === text;
  editor.setValue(text);
}

async function open() {
  if (!examples) {
    [examples] = await Promise.all([get("examples"), loadKeys()]);
    byId("example").append(html("option", { value: "" }, "none"), ...examples.map(({ name }) => html("option", {}, name)));
    byId("example").value = FIRST;
    replaceText(examples.find(({ name }) => name === FIRST)?.text ?? "");
  }
  byId("launcher").showModal();
  editor.refresh();
}

/** Opens the dialog with a run's resolved scenario and its files. */
export async function runAgain(id) {
  const [source] = await Promise.all([get(`runs/${id}/source`), open()]);
  byId("example").value = "";
  replaceText(source.text);
  files.clear();
  source.files.forEach(({ name, text }) => files.set(name, text));
  onFilesChanged();
}

async function start() {
  const subject = await check();
  if (!subject) return;
  const name = byId("launch-name").value.trim() || example()?.name || subject;
  try {
    const run = await postScenario("runs", sourceOf(name));
    byId("launcher").close();
    byId("launch-name").value = "";
    openRun(run.id);
  } catch (error) {
    showError(name, error.message);
  }
}

editor.on("change", checkSoon);
byId("new-run").addEventListener("click", open);
byId("example").addEventListener("change", ({ target }) => target.value && replaceText(examples.find(({ name }) => name === target.value).text));
byId("undo-example").addEventListener("click", () => replaceText(typed));
byId("start").addEventListener("click", once("start", start));
byId("scenario-files").addEventListener("change", async ({ target }) => {
  for (const file of target.files) files.set(file.name, await file.text());
  target.value = "";
  onFilesChanged();
});
