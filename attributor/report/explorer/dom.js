// Building elements. Strings only ever become text nodes; the page's policy forbids parsing HTML.

const byId = (id) => document.getElementById(id);
const formatCount = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${formatCount(number)} ${noun}${number === 1 ? "" : "s"}`;

// `spec` is "tag.class.class". An attribute that is a function is a listener for that event.
function h(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  return furnish(document.createElement(tag), classes, attributes, children);
}

function svg(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return furnish(element, classes, attributes, children);
}

function furnish(element, classes, attributes, children) {
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function fill(element, ...children) {
  element.replaceChildren();
  furnish(element, [], null, children);
}

// The first `most` items, and a button that shows more. The address remembers that by `key`.
function truncated(items, most, render, key, start = 0) {
  const end = start + most;
  const shown = items.slice(start, end).map((item, offset) => render(item, start + offset));
  if (end >= items.length) return shown;
  const rest = () => truncated(items, most * 2, render, key, end);
  if (isOpen(`${key}-${end}`)) return [...shown, ...rest()];
  const more = h("button.more", {
    click() {
      const added = rest();
      more.replaceWith(...added);
      (added[0].querySelector("button") ?? added[0]).focus();
      setOpen(`${key}-${end}`, true);
    },
  }, `${formatCount(items.length - end)} more`);
  return [...shown, more];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

// A row that is out of sight comes to the middle, so that what is around it shows too.
function bringIntoSight(row, pane) {
  const [inner, outer] = [row.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) row.scrollIntoView({ block: "center" });
}

const ROWS_IN_A_CHUNK = 40;
const rowObservers = new WeakMap();

// A long list inside `pane`, whose rows are made only when they come near the screen.
function lazyRows(pane, count, rowHeight, render, tag = "div") {
  const chunks = [];
  const pending = new Map();
  const observer = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && make(entry.target)),
    { root: pane, rootMargin: "600px" },
  );
  rowObservers.get(pane)?.disconnect();
  rowObservers.set(pane, observer);

  function make(chunk) {
    if (!pending.has(chunk)) return;
    const start = pending.get(chunk);
    pending.delete(chunk);
    observer.unobserve(chunk);
    const length = Math.min(ROWS_IN_A_CHUNK, count - start);
    fill(chunk, Array.from({ length }, (_, offset) => render(start + offset)));
    chunk.style.height = "";
  }

  for (let start = 0; start < count; start += ROWS_IN_A_CHUNK) {
    const height = `${Math.min(ROWS_IN_A_CHUNK, count - start) * rowHeight}px`;
    const chunk = h(`${tag}.chunk`, { style: { height } });
    chunks.push(chunk);
    pending.set(chunk, start);
    observer.observe(chunk);
  }
  if (count) make(chunks[0]);
  return {
    chunks,
    row(index) {
      // With its neighbours made too, the row stays where it is scrolled to.
      const at = Math.floor(index / ROWS_IN_A_CHUNK);
      chunks.slice(Math.max(0, at - 1), at + 2).forEach(make);
      return chunks[at].children[index % ROWS_IN_A_CHUNK];
    },
  };
}

// Give `attribute` to one element under `root`, or to none.
function markOnly(root, attribute, element) {
  for (const other of root.querySelectorAll(`[${attribute}]`)) other.removeAttribute(attribute);
  element?.setAttribute(attribute, "true");
}

const controlsOf = (pane) =>
  [...pane.querySelectorAll("button, select")].filter((control) => control.offsetParent);

// Move the focus to the nearest control of a pane in the direction (dx, dy).
function moveFocus(pane, dx, dy) {
  const from = document.activeElement.getBoundingClientRect();
  let nearest = null;
  let least = Infinity;
  for (const control of controlsOf(pane)) {
    const to = control.getBoundingClientRect();
    const gapX = Math.max(to.left - from.right, from.left - to.right, 0);
    const gapY = Math.max(to.top - from.bottom, from.top - to.bottom, 0);
    const ahead = dy
      ? dy > 0 ? to.top - from.bottom : from.top - to.bottom
      : dx > 0 ? to.left - from.right : from.left - to.right;
    const distance = dy ? gapY + gapX / 50 : gapX + gapY * 50;
    if (ahead > -2 && distance < least) [nearest, least] = [control, distance];
  }
  nearest?.focus();
  return nearest !== null;
}
