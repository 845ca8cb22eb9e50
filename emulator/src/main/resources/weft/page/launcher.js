// The dialog that starts a run or a study: from an example, from pasted text, or from an earlier run.
import { openRun } from "./address.js";
import { get, postScenario } from "./api.js";
import { attach, attachments, watchAttachments } from "./attachments.js";
import { byId, html, once } from "./dom.js";
import { editor, loadKeys, markError } from "./editor.js";
import { showStudy } from "./studies.js";

const FIRST = "live.conf";
const CHECK_AFTER_MS = 500;
const UNNAMED = "scenario";

let examples;
let typed;
let checkTimer;

const example = () => examples.find(({ text }) => text === editor.getValue());
const sourceOf = (name) => ({ name, text: editor.getValue(), files: attachments() });

function showError(name, error) {
  byId("launch-error").textContent = error ?? "";
  markError(name, error);
}

/** Returns what the scenario is about, if it can be read. A plan leaves keys open, so only its start can tell. */
async function check() {
  const source = sourceOf(UNNAMED);
  const { subject, error } = byId("kind").value === "plan" ? { subject: "layouts" } : await postScenario("check", source);
  if (source.text === editor.getValue()) {
    showError(UNNAMED, error);
    byId("launch-name").placeholder = example()?.name ?? subject ?? "";
  }
  return subject;
}

/** A reload keeps the text, and the files if the browser has room for them. */
function keepDraft() {
  sessionStorage.removeItem("files");
  sessionStorage.setItem("text", editor.getValue());
  try {
    sessionStorage.setItem("files", JSON.stringify(attachments()));
  } catch (error) {
    if (error.name !== "QuotaExceededError") throw error;
  }
}

function onEdit() {
  clearTimeout(checkTimer);
  checkTimer = setTimeout(() => check().catch((error) => showError(UNNAMED, error.message)), CHECK_AFTER_MS);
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
    replaceText(sessionStorage.getItem("text") ?? examples.find(({ name }) => name === FIRST)?.text ?? "");
    attach(JSON.parse(sessionStorage.getItem("files") ?? "[]"));
    byId("example").value = example()?.name ?? "";
    addEventListener("pagehide", keepDraft);
  }
  byId("launcher").showModal();
  editor.refresh();
}

/** Opens the dialog with a run's scenario and files, as its user wrote them. */
export async function runAgain(id) {
  const written = await get(`runs/${id}/view/written`);
  await open();
  byId("example").value = "";
  replaceText(written.text);
  attach(written.files);
}

/** Runs a run's resolved scenario again, with its injections, and up to where it was cancelled. */
export async function replayExactly(id, name) {
  const run = await postScenario("runs", { ...(await get(`runs/${id}/source`)), name: `replay of ${name}` });
  byId("reader").close();
  openRun(run.id);
}

async function start() {
  const kind = byId("kind").value;
  // A sweep may supply a key that its scenario lacks.
  const subject = (await check()) ?? (kind === "sweep" && "sweep");
  if (!subject) return;
  const name = byId("launch-name").value.trim() || example()?.name || subject;
  try {
    const route = kind === "run" ? "runs" : `studies?${new URLSearchParams({ kind, vary: byId("vary").value })}`;
    const { id } = await postScenario(route, sourceOf(name));
    byId("launcher").close();
    byId("launch-name").value = "";
    if (kind === "run") openRun(id);
    else await showStudy(id);
  } catch (error) {
    showError(name, error.message);
  }
}

editor.on("change", onEdit);
watchAttachments(onEdit);
byId("new-run").addEventListener("click", once("new-run", open));
byId("example").addEventListener("change", ({ target }) => target.value && replaceText(examples.find(({ name }) => name === target.value).text));
byId("kind").addEventListener("change", ({ target }) => {
  byId("vary-field").hidden = target.value !== "sweep";
  onEdit();
});
byId("undo-example").addEventListener("click", () => replaceText(typed));
byId("start").addEventListener("click", once("start", start));
