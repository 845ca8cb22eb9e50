// Elements are built from nodes and never from markup, so users' names stay text.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const shown = new WeakMap();
const FOCUSABLE = "button, input, [tabindex]";

/** Rebuilds a node only when its data has changed: a button that is replaced loses its click. */
export function refill(node, data, build) {
  const key = JSON.stringify(data);
  if (shown.get(node) !== key) {
    shown.set(node, key);
    // The keyboard keeps its place.
    const focused = [...node.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
    node.replaceChildren(...build());
    [...node.querySelectorAll(FOCUSABLE)].slice(Math.max(0, focused)).find((each) => focused >= 0 && !each.disabled)?.focus();
  }
}

const TOAST_MS = 5000;
let toastTimer;

/** A popover that is opened anew lies above any dialog. `kind` is "done" for good news. */
export function toast(text, kind = "error") {
  const node = byId("toast");
  node.textContent = text;
  node.className = kind;
  node.hidePopover();
  node.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.hidePopover(), TOAST_MS);
}

/** Shows text beside the pointer on the map; no text hides it. */
export function tip(event, text) {
  const node = byId("tip");
  node.hidden = !text;
  if (!text) return;
  node.textContent = text;
  const stage = byId("stage").getBoundingClientRect();
  node.style.left = `${Math.max(0, Math.min(event.clientX - stage.left + 14, stage.width - node.offsetWidth))}px`;
  node.style.top = `${Math.min(event.clientY - stage.top + 16, stage.height - node.offsetHeight)}px`;
}

const DOUBLE_CLICK_MS = 600;
const pending = new Set();

/** A click handler that shows that it is at work, and takes no second click meanwhile. `name` outlasts a rebuilt button. */
export const once = (name, action) => async ({ currentTarget: button }) => {
  if (pending.has(name)) return;
  pending.add(name);
  button.setAttribute("aria-busy", "true");
  const guard = new Promise((resolve) => {
    setTimeout(resolve, DOUBLE_CLICK_MS);
  });
  try {
    await action();
  } catch (error) {
    toast(error.message);
  }
  await guard;
  button.removeAttribute("aria-busy");
  pending.delete(name);
};

export const tableRow = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));

/** It scrolls by itself where the screen is too narrow. */
export const table = (id, headings, rows) =>
  html("div", { class: "wide", tabindex: 0 }, html("table", { id }, tableRow("th", headings), rows.map((row) => tableRow("td", row))));

export const section = (title, id, headings, rows) => (rows.length === 0 ? [] : [html("h2", {}, title), table(id, headings, rows)]);

export const notices = (texts) => texts.filter(Boolean).map((text) => html("p", { class: "notice" }, text));

export const tiles = (figures) =>
  figures.map(([label, value, alarm]) => html("div", { class: alarm ? "panel alarm" : "panel" }, html("h2", {}, label), html("b", {}, value)));

let owner;

/** What the large dialog shows, if it is open and has said. */
export const readerOwner = () => byId("reader").open && owner;

/** Fills the large dialog, and opens it. `heading` is its title, or has a `title` and an `owner`. */
export function showReader(heading, ...parts) {
  owner = heading.owner;
  byId("reader-title").textContent = heading.title ?? heading;
  byId("reader-body").replaceChildren(...parts.flat().filter(Boolean));
  if (!byId("reader").open) byId("reader").showModal();
}
