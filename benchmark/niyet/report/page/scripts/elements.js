// Elements. Names only ever become text nodes; no markup is parsed.

function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "fraction") element.style.setProperty("--fraction", value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);
const note = (...content) => el("p.note", content);
const card = (title, explanation, ...content) =>
  el("section.card", el("h2", title), explanation && note(explanation), content);
const field = (label, control) => el("label.field", el("span", label), control);
const button = (label, onclick, more) => el("button.button", { type: "button", onclick, ...more }, label);
const flag = (text) => el("span.tag.flag", text);
const withBar = (text, fraction) => [text, el("span.bar", { fraction })];
const spaced = (...sentences) => sentences.filter(Boolean).flatMap((sentence, place) => [place && " ", sentence]);

// A name is never cut. Where it must wrap, it does so between its parts.
const partsOf = (name) => name.split(/(?<=[\s_/.+-])|(?<=\p{Ll})(?=\p{Lu})/u);
const breakable = (name) => partsOf(name).map((part, place) => [place && el("wbr"), part]);

function listed(items) {
  const parts = new Intl.ListFormat(state.lang).formatToParts(items.map(() => "item"));
  const left = [...items];
  return parts.map((part) => (part.type === "element" ? left.shift() : part.value));
}

const COPIED_MS = 2000;

function listing(title, text) {
  const block = el("pre", { tabindex: 0 }, text);
  async function copy({ target }) {
    getSelection().selectAllChildren(block);
    // Where the browser refuses, the text stays selected for the reader to copy.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    if (!copied) return;
    target.textContent = say("copied");
    setTimeout(() => target.replaceChildren(say("copy")), COPIED_MS);
  }
  return [el("div.listing", el("h3", title), button(say("copy"), copy)), block];
}
