// Labelled fields, each with a place for its error.

import { fill, html, prose } from "./dom.js";
import { unlessRefusal } from "./service.js";

/**
 * Lay out `fields` ({name, label, hint, default, choices, titles, wide, lines, rare}) in a form.
 * `onEdit(name, text)` hears of every change.
 */
export function buildForm(form, fields, onEdit) {
  const focused = form.contains(document.activeElement) && document.activeElement.name;
  fill(
    form,
    html("div", { class: "fields" }),
    html("p", { class: "error", role: "alert", id: `${form.id}-error` }),
    html("details", {}, html("summary", {}, "More"), html("div", { class: "fields" })),
  );
  replaceFields(form, fields, 0);
  form.oninput = ({ target }) => onEdit(target.name, target.value);
  form.onsubmit = (event) => event.preventDefault();
  if (focused) form.elements.namedItem(focused)?.focus();
}

/** Replace a form's fields after the first `kept`, which keep their focus and any open list. */
export function replaceFields(form, fields, kept) {
  const [main, more] = form.querySelectorAll(".fields");
  const rows = (rare) => fields.filter((field) => !field.rare === !rare).map((f) => row(form, f));
  for (const old of [...main.children].slice(kept)) old.remove();
  main.append(...rows(false));
  fill(more, rows(true)).parentNode.hidden = !more.children.length;
}

function row(form, field) {
  const id = `${form.id}-${field.name}`;
  return html(
    "div",
    { class: field.wide ? "field wide" : "field" },
    html("label", { for: id }, field.label ?? field.name),
    control(field, { id, name: field.name, "aria-describedby": `${id}-error ${id}-hint` }),
    html("p", { class: "error", role: "alert", id: `${id}-error` }),
    html("p", { class: "hint", id: `${id}-hint` }, prose(field.hint ?? "")),
  );
}

function control(field, attributes) {
  if (field.choices?.length) {
    const option = (value) =>
      html("option", { value, selected: value === field.default }, field.titles?.[value] ?? value);
    const unset = !field.required && !field.default && html("option", { value: "" }, "auto");
    return html("select", attributes, unset, field.choices.map(option));
  }
  const typed = { spellcheck: "false", autocomplete: "off", autocapitalize: "off" };
  const tag = field.lines ? "textarea" : "input";
  return html(tag, { ...attributes, ...typed, rows: field.lines, placeholder: field.default });
}

/** Show the values that are given. A link may spell a choice in a way that the list does not. */
export function setValues(form, values) {
  for (const element of form.elements) {
    const value = values[element.name];
    if (value === undefined || element.value === value) continue;
    if (element.options && ![...element.options].some((option) => option.value === value)) {
      element.append(html("option", { value }, value));
    }
    element.value = value;
  }
}

export function reveal(element) {
  element?.closest("details")?.setAttribute("open", "");
}

/** The result of `work`, or null if it is refused, in which case the form says why. */
export async function refusable(form, work) {
  const result = await work().catch(unlessRefusal);
  showFaults(form, result.faults ?? []);
  return result.faults ? null : result;
}

/** Put each fault under the field that it names, or else under the form's main fields. */
function showFaults(form, faults) {
  for (const message of form.querySelectorAll(".error")) fill(message);
  for (const element of form.elements) element.ariaInvalid = null;
  for (const { loc, msg } of faults) {
    const names = [...loc, msg.match(/^\w+/)?.[0]];
    const element = names.map((name) => form.elements.namedItem(name)).find(Boolean);
    if (element) element.ariaInvalid = "true";
    reveal(element);
    const place = document.getElementById(`${(element ?? form).id}-error`);
    place.append(html("span", { "data-field": element ? `${element.name}: ` : "" }, prose(msg)));
  }
}

export const chipField = (chips) => ({
  name: "chip",
  required: true,
  wide: true,
  choices: chips.map((chip) => chip.name),
  titles: Object.fromEntries(chips.map((chip) => [chip.name, chip.title])),
});
