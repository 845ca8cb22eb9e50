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

/** Rebuilds a node only when its data has changed: a button that is replaced loses its click. */
export function refill(node, data, build) {
  const key = JSON.stringify(data);
  if (shown.get(node) !== key) {
    shown.set(node, key);
    node.replaceChildren(...build());
  }
}

let toastTimer;

export function toast(text) {
  byId("toast").textContent = text;
  byId("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 5000);
}

/** Shows text beside the pointer on the map; no text hides it. */
export function tip(event, text) {
  const node = byId("tip");
  node.hidden = !text;
  if (!text) return;
  node.textContent = text;
  const stage = byId("stage").getBoundingClientRect();
  node.style.left = `${Math.min(event.clientX - stage.left + 14, stage.width - node.offsetWidth)}px`;
  node.style.top = `${Math.min(event.clientY - stage.top + 16, stage.height - node.offsetHeight)}px`;
}

const DOUBLE_CLICK_MS = 600;
const pending = new Set();

/** A click handler that shows that it is at work, and takes no second click meanwhile. `name` outlasts a rebuilt button. */
export const once = (name, action) => async ({ currentTarget: button }) => {
  if (pending.has(name)) return;
  pending.add(name);
  button.setAttribute("aria-busy", "true");
  const guard = new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));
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

/** Fills the large dialog, and opens it. */
export function showReader(title, ...parts) {
  byId("reader-title").textContent = title;
  byId("reader-body").replaceChildren(...parts.flat().filter(Boolean));
  if (!byId("reader").open) byId("reader").showModal();
}
