// The scenario's editor: CodeMirror, with completion of keys and errors on their lines.
import { get, post } from "./api.js";
import { byId, html } from "./dom.js";

let keys = {};
let marked;

CodeMirror.defineSimpleMode("scenario", {
  start: [
    { regex: /"(?:[^\\"]|\\.)*"?/, token: "string" },
    { regex: /(#|\/\/).*/, token: "comment" },
    { regex: /[\w.-]+(?=\s*[={])/, token: "property" },
    { regex: /[\w./:-]+/, token: null },
  ],
});

/** The keys that go on from what has been typed. The server says which block is open at the cursor. */
async function completions(editor) {
  const to = editor.getCursor();
  const typed = editor.getTokenAt(to).string.trim();
  const { prefix } = await post("block", editor.getRange({ line: 0, ch: 0 }, { line: to.line, ch: to.ch - typed.length }));
  if (prefix === undefined) return null;
  const list = Object.keys(keys).filter((key) => key.startsWith(prefix + typed)).map((key) => ({
    text: `${key.slice(prefix.length)} = `,
    render: (item) => item.append(key.slice(prefix.length), html("small", {}, keys[key])),
  }));
  return { list, from: { line: to.line, ch: to.ch - typed.length }, to };
}

const complete = (editor) => editor.showHint({ hint: completions, completeSingle: false, container: byId("launcher") });

export const editor = CodeMirror(byId("editor"), {
  mode: "scenario", lineNumbers: true, screenReaderLabel: "Scenario", extraKeys: { "Ctrl-Space": complete, Tab: false },
});

editor.on("inputRead", (_, { text }) => /^[a-z.]$/.test(text.join("\n")) && complete(editor));

export async function loadKeys() {
  keys = await get("keys");
}

/** Marks the line that an error of the scenario with this name is on. No error clears the mark. */
export function markError(name, error = "") {
  if (marked) editor.removeLineClass(marked, "background", "wrong-line");
  const line = error.startsWith(`${name}:`) && Number.parseInt(error.slice(name.length + 1));
  marked = line && editor.addLineClass(Math.min(line, editor.lineCount()) - 1, "background", "wrong-line");
}
