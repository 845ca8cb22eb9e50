// The run and the place on its map are kept in the address, so that reload, Back and links work.

const current = () => new URLSearchParams(location.hash.slice(1));

export const addressed = (name) => current().get(name) ?? "";

/** Changes some parts of the address. An empty value takes its part out. */
export function navigate(parts) {
  const next = current();
  for (const [name, value] of Object.entries(parts)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  location.hash = next.toString().replaceAll("%2F", "/");
}

export const openRun = (id) => (location.hash = id ? `run=${id}` : "");
