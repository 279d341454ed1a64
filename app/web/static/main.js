// Start the page, and keep the open tab and the URL in step.

import { readAddress, writeAddress } from "./address.js";
import { byId, copy } from "./dom.js";
import { LintTab } from "./lint_tab.js";
import { ask, keepToken, showTrouble } from "./service.js";
import { TileTab } from "./tile_tab.js";

let tabs;
let current;

async function start() {
  if (!tabs) {
    const { chips } = await ask("v1/chips");
    const catalog = { chips, ...(await ask("web/form")) };
    tabs = { tile: new TileTab(catalog, remember), lint: new LintTab(catalog, remember) };
    for (const name of Object.keys(tabs)) {
      byId(`tab-${name}`).onclick = () => {
        open(name, {});
        remember({ step: true });
      };
    }
  }
  const { tab, ...state } = readAddress();
  open(tab === "lint" ? tab : "tile", state);
  remember();
}

function open(name, state) {
  current = name;
  for (const each of Object.keys(tabs)) {
    byId(each).hidden = each !== name;
    byId(`tab-${each}`).ariaCurrent = each === name ? "page" : null;
  }
  tabs[name].show(state);
}

const remember = (options) => writeAddress({ tab: current, ...tabs[current].state }, options);
const restart = () => start().catch((error) => showTrouble(error.message));

byId("share").onclick = ({ target }) => copy(location.href, target);
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim());
  restart();
};
addEventListener("popstate", restart);
restart();
