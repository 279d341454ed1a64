// The page's state is a flat object of strings, kept in the URL's fragment. A browser does not
// send the fragment, so pasted source stays out of access logs.

const VERSION = "1";

export function readAddress() {
  const { v, ...state } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return state;
}

/** With `step`, the Back button returns to the state before. */
export function writeAddress(state, { step = false } = {}) {
  const fragment = new URLSearchParams({ v: VERSION, ...state }).toString().replaceAll("%2C", ",");
  history[step ? "pushState" : "replaceState"](null, "", `#${fragment}`);
}
