// What the tabs share. A tab's `state` is all that the user gave it, and the page shows only that.

import { byId } from "./dom.js";
import { showTrouble, showUnseenErrors } from "./trouble.js";

const TYPING_PAUSE_MS = 250;

/**
 * A subclass has `state`, `restore(state)` to take one from a link, `showState()` to put it in
 * the fields, and `answer(signal)` to ask the service and draw the reply.
 */
export class Tab {
  #controller;
  #timer;

  constructor(id, events) {
    Object.assign(this, { region: byId(id), events });
  }

  show() {
    this.showState();
    this.#answerAfter(0);
  }

  /** A change by a button. */
  go(state) {
    this.state = state;
    this.show();
    this.events.onChange();
  }

  /** A change by typing, which is answered when the typing pauses. */
  type(field, state) {
    this.state = state;
    this.#answerAfter(TYPING_PAUSE_MS);
    this.events.onChange(field);
  }

  /** Only the newest run counts. */
  #answerAfter(delayMs) {
    this.#controller?.abort();
    clearTimeout(this.#timer);
    const { signal } = (this.#controller = new AbortController());
    this.#setAnswered(false);
    this.region.ariaBusy = "true";
    this.#timer = setTimeout(() => this.#run(signal), delayMs);
  }

  async #run(signal) {
    const failure = await this.answer(signal).catch((error) => error);
    if (signal.aborted) return;
    this.#setAnswered(!failure);
    this.region.classList.toggle("failed", Boolean(failure));
    this.region.ariaBusy = "false";
    if (this.region.hidden) return;
    if (failure) showTrouble(failure.message, () => this.#answerAfter(0));
    else showUnseenErrors(this.region);
    this.events.onAnswer();
  }

  /** Buttons that act on an answer work only while it belongs to the state. */
  #setAnswered(isAnswered) {
    for (const part of this.region.querySelectorAll("fieldset")) part.disabled = !isAnswered;
  }
}
