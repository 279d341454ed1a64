// The banner for what went wrong. It stays in view wherever the page is scrolled.

import { button, byId, fill, html, prose } from "./dom.js";

/** An empty message hides the banner. With `retry`, it has a button that calls that. */
export function showTrouble(message, retry) {
  const parts = [html("span", {}, prose(message)), retry && button("Try again", retry)];
  fill(byId("trouble"), message && parts).hidden = !message;
}

/** Repeat in the banner those of a tab's errors that cannot be seen where they stand. */
export function showUnseenErrors(region) {
  const errors = [...region.querySelectorAll("form .error span")];
  const unseen = errors.filter((error) => !isInView(error));
  showTrouble(unseen.map((error) => `${error.dataset.field}${error.textContent}`).join("; "));
}

function isInView(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return document.elementsFromPoint(x + width / 2, y + height / 2).includes(element);
}
