// Build elements. Strings become text nodes, so nothing that a user types is ever read as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace what an element holds. Children may be nested arrays; falsy ones are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, label);

/** The service's sentences, with what they put in backticks set as code. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? html("code", {}, piece) : piece));

/** Save text as a file. A browser saves no folders, so only the end of the path is used. */
export function download(path, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: path.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Copy text, and say so on the button. */
export function copy(text, source, done = "Copied") {
  // The clipboard API is missing on plain HTTP, which is how a team's server is often reached.
  const write = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", write);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", write);
  source.dataset.label ??= source.textContent;
  source.textContent = copied ? done : "Could not copy";
  setTimeout(() => (source.textContent = source.dataset.label), 1500);
}
