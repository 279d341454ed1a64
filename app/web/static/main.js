// Start the page, and keep the open tab and the browser's history in step.

import { isShareable, readEntry, writeEntry } from "./address.js";
import { byId, copy } from "./dom.js";
import { LintTab } from "./lint_tab.js";
import { OperatorTab } from "./operator_tab.js";
import { ask } from "./service.js";
import { TileTab } from "./tile_tab.js";
import { keepToken } from "./token.js";
import { showTrouble } from "./trouble.js";

const KINDS = { tile: TileTab, lint: LintTab, operator: OperatorTab };
let tabs;
let current;
let typedField; // Typing in one field is one step for the Back button.

async function start() {
  const { tab, states } = readEntry();
  if (!tabs) await createTabs(states);
  const name = Object.hasOwn(tabs, tab) ? tab : "tile";
  tabs[name].restore(states[tab] ?? {});
  open(name);
  typedField = undefined;
  remember();
}

async function createTabs(states) {
  const { chips } = await ask("v1/chips");
  const catalog = { chips, ...(await ask("web/form")) };
  const events = { onChange, onAnswer: remember };
  tabs = {};
  for (const [name, Kind] of Object.entries(KINDS)) {
    tabs[name] = new Kind(catalog, events);
    tabs[name].restore(states[name] ?? {});
    byId(`tab-${name}`).onclick = () => {
      open(name);
      onChange();
    };
  }
}

function open(name) {
  current = name;
  for (const each of Object.keys(tabs)) {
    byId(each).hidden = each !== name;
    byId(`tab-${each}`).ariaCurrent = each === name ? "page" : null;
  }
  tabs[name].show();
}

/** `field` is the one that was typed in, if that was the change. */
function onChange(field) {
  remember({ step: !field || field !== typedField });
  typedField = field;
}

function remember(options) {
  const states = Object.entries(tabs).map(([name, tab]) => [name, tab.state]);
  writeEntry({ tab: current, states: Object.fromEntries(states) }, options);
}

const restart = () => start().catch((error) => showTrouble(error.message, restart));

byId("share").onclick = ({ target }) => {
  const whole = !tabs || isShareable(tabs[current].state);
  copy(location.href, target, whole ? "Copied" : "Copied, without the source: it is too large");
};
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim());
  restart();
};
addEventListener("popstate", restart);
restart();
