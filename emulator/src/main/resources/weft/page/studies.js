// Sweeps, plans and campaigns: their list, and the table and plot of one.
import { get, remove } from "./api.js";
import { byId, html, notices, once, readerOwner, refill, showReader, table } from "./dom.js";

const describe = ({ status, runs_done, runs }) => (status === "running" ? `running, ${runs_done} of ${runs} runs` : status);

/** The server has escaped all text in it. */
const plotOf = (text) => html("div", { class: "figure" }, new DOMParser().parseFromString(text, "image/svg+xml").documentElement);

let shownAs;

export async function showStudy(id) {
  const study = await get(`studies/${id}`);
  const { found } = study;
  const running = study.status === "running";
  const end = async () => {
    await remove(`studies/${id}`);
    if (!running) byId("reader").close();
    dispatchEvent(new Event("weft-changed"));
  };
  shownAs = study.status;
  showReader({ title: `${study.name}: ${study.kind} ${id}`, owner: `study ${id}` },
    html("p", { id: "study-status" }, describe(study)),
    notices([study.reason, ...(found?.warnings ?? [])]),
    found && [table("study-table", found.table[0], found.table.slice(1)), plotOf(found.plot), html("pre", { tabindex: 0 }, found.notes)],
    html("div", { class: "actions" }, html("button", { id: "end-study", class: "danger", onclick: once(`end study ${id}`, end) }, running ? "Cancel" : "Delete")));
}

export async function drawStudies() {
  const studies = (await get("studies")).reverse();
  byId("study-list").hidden = studies.length === 0;
  refill(byId("studies"), studies, () => studies.map((study) => html("li", {},
    html("button", { class: "plain", "data-status": study.status, title: study.name, onclick: once(`study ${study.id}`, () => showStudy(study.id)) },
      html("span", { class: "cut" }, `${study.kind} ${study.id} · ${study.name}`), html("small", { class: "cut" }, describe(study))))));
  const open = studies.find(({ id }) => readerOwner() === `study ${id}`);
  if (open && open.status !== shownAs) await showStudy(open.id);
  else if (open) byId("study-status").textContent = describe(open);
}
