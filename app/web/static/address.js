// Each tab's state is a flat object of strings. The history entry holds those of all tabs, so a
// reload loses nothing. The URL's fragment holds that of the open tab, so it can be shared. A
// browser does not send the fragment, so pasted source stays out of access logs.

const VERSION = "1";
const MOST_SHARED_CHARACTERS = 60_000; // For one value. Browsers refuse URLs of about 1 MB.

const fits = (text) => text.length <= MOST_SHARED_CHARACTERS;
export const isShareable = (state) => Object.values(state).every(fits);

/** Gives `{tab, states}`. */
export function readEntry() {
  if (history.state?.hash === location.hash) return history.state;
  const pairs = new URLSearchParams(location.hash.slice(1));
  const { v, tab = "tile", ...state } = Object.fromEntries(pairs);
  return { tab, states: { [tab]: state } };
}

/** With `step`, the Back button returns to the entry before. */
export function writeEntry({ tab, states }, { step = false } = {}) {
  const shared = Object.entries(states[tab]).filter(([, text]) => fits(text));
  const pairs = new URLSearchParams([["v", VERSION], ["tab", tab], ...shared]);
  const hash = `#${pairs.toString().replaceAll("%2C", ",")}`;
  try {
    history[step ? "pushState" : "replaceState"]({ tab, states, hash }, "", hash);
  } catch (error) {
    // Browsers limit how often history is written. Each answer writes it again.
    if (error.name !== "SecurityError") throw error;
  }
}
