// The map goes by Weft's own names, and shows those of an imported fabric.
let names = {};

export function useNames(ofRun) {
  names = ofRun;
}

export const shown = (name) => (Object.hasOwn(names, name) ? names[name] : name);

/** The end of a name tells devices apart, so that is what a narrow place keeps. */
export function fitted(name, characters) {
  const whole = shown(name);
  return whole.length <= characters ? whole : `…${whole.slice(1 - Math.max(2, Math.floor(characters)))}`;
}
