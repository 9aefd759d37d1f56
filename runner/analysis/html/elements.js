// Building elements. Text only ever becomes text nodes and attribute values, so nothing from a file is parsed as HTML.

const find = (selector) => document.querySelector(selector);

/** Children may be nodes, strings or lists of them. Attributes and children that are false or absent are left out. */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "color") node.style.color = value;
    else if (value !== false && value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function refill(node, ...children) {
  node.replaceChildren();
  return filled(node, {}, children);
}

/** Shows `items` a page at a time, so that the document stays small however many there are. */
function paged(items, pageSize, draw) {
  const body = html("div");
  if (items.length <= pageSize) return refill(body, draw(items));
  const pages = Math.ceil(items.length / pageSize);
  const turnTo = (page) => {
    page = Math.min(Math.max(Math.trunc(page) || 1, 1), pages);
    number.value = page;
    previous.disabled = page === 1;
    next.disabled = page === pages;
    refill(body, draw(items.slice((page - 1) * pageSize, page * pageSize)));
  };
  const number = html("input", {
    type: "number", min: 1, max: pages, "aria-label": "Page", onchange: () => turnTo(number.valueAsNumber),
  });
  const previous = html("button", { onclick: () => turnTo(number.valueAsNumber - 1) }, "Previous");
  const next = html("button", { onclick: () => turnTo(number.valueAsNumber + 1) }, "Next");
  turnTo(1);
  return html("div", {}, body, html("div", { class: "pager" }, previous, number, `of ${pages}`, next));
}

