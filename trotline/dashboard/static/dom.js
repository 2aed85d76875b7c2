// Builds elements, and updates the page in place. A string only ever becomes a text node or an attribute.

const SHAPES = new Set(["svg", "path", "line"]);
const HANDLERS = ["onclick", "onsubmit", "oninput", "onchange", "onkeydown", "onpointermove", "onpointerleave", "onblur"];
const nodesOf = (children) => [children].flat(Infinity).filter((each) => each || each === 0);

/** h("td.number", {title}, ...children). The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SHAPES.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (name === "key") element.dataset.key = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodesOf(children));
  return element;
}

function update(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  show(old, [...fresh.childNodes]);
}

/** Keeps the nodes that stay, and with them the focus, the selection, and what was typed or unfolded. */
export function show(parent, children) {
  const nameOf = (node) => `${node.nodeName} ${node.dataset?.key ?? node.className?.baseVal ?? node.className}`;
  const spare = new Map();
  for (const node of parent.childNodes) spare.set(nameOf(node), [...(spare.get(nameOf(node)) ?? []), node]);
  const wanted = nodesOf(children).map((child) => {
    const fresh = child instanceof Node ? child : new Text(child);
    const old = spare.get(nameOf(fresh))?.shift();
    if (old) update(old, fresh);
    return old ?? fresh;
  });
  const focused = document.activeElement;
  for (const node of [...spare.values()].flat()) node.remove();
  wanted.forEach((node, at) => parent.childNodes[at] === node || parent.insertBefore(node, parent.childNodes[at] ?? null));
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}
