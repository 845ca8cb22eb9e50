// The dialog that starts a run from an example or from pasted text.
import { get, post } from "./api.js";
import { byId, html } from "./dom.js";

const FIRST = "live.conf";
const text = byId("scenario-text");
let examples;

function loadExample() {
  text.value = examples.find((example) => example.name === byId("example").value)?.text ?? "";
}

async function open() {
  if (!examples) {
    examples = await get("examples");
    byId("example").append(html("option", { value: "" }, "none"), ...examples.map(({ name }) => html("option", {}, name)));
    byId("example").value = FIRST;
    loadExample();
  }
  byId("launch-error").textContent = "";
  byId("launcher").showModal();
}

async function start() {
  const name = examples.find((example) => example.text === text.value)?.name ?? "scenario";
  const files = await Promise.all([...byId("scenario-files").files].map(async (file) => ({ name: file.name, text: await file.text() })));
  try {
    const run = await post("runs", JSON.stringify({ name, text: text.value, files }), { "Content-Type": "application/vnd.weft.submission+json" });
    byId("launcher").close();
    location.hash = `run=${run.id}`;
  } catch (error) {
    byId("launch-error").textContent = error.message;
  }
}

byId("new-run").addEventListener("click", open);
byId("example").addEventListener("change", loadExample);
byId("start").addEventListener("click", start);
