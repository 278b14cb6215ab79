// A fact as a button, which shows its value at the moment that the replay is at.

// What a person asked for, rather than what serves a rule.
const isProminent = (node) => state.all || !attributeOf(node).working_note;

// Every OpenMP kernel's name starts with the same 30 characters, which would fill a narrow place.
const withoutKernelPrefix = (name) => name.replace(/__omp_offloading_[0-9a-f]+_[0-9a-f]+_/, "\u2026");

const LONGEST_NAME = 60;

// The arguments of a template would push the name of its method out of sight. The innermost go first.
function shortened(name) {
  let short = withoutKernelPrefix(name);
  for (let longer = null; short.length > LONGEST_NAME && short !== longer; ) {
    longer = short;
    short = short.replace(/(?<=[\w=])(?<!\boperator)<(?!\u2026>)(?:[^<>]|<\u2026>)+>/g, "<\u2026>");
  }
  return short;
}

// A short name that wraps between its words.
const wrappingName = (name) =>
  h("bdi", null, shortened(name).split(/(?<=::|[(<]|[^_]_)(?![_)\u2026])/).map((word) => [word, h("wbr")]));

// `parts` may give a `label` in place of the attribute's name, a line to put `below`, what a
// `click` does, and the fact's `relation` to others for a screen reader.
function factButton(node, spec = "button.fact", parts = {}) {
  const button = h(
    spec,
    { "data-node": node, "data-relation": parts.relation, click: parts.click ?? (() => select(node)) },
    h("span.mark", { "aria-hidden": "true" }),
    h("span.name", null, parts.label ?? attributeOf(node).name),
    h("bdi.value"),
    parts.below && h("bdi.below", null, shortened(parts.below)),
  );
  paintFact(button);
  return button;
}

function paintFact(button) {
  const node = Number(button.dataset.node);
  const { value, settled } = stateAt(node, state.time);
  const attribute = attributeOf(node);
  const isLost = value !== null && values.level[value] === WORST;
  const text = value === null ? "not yet asked" : valueText(value);
  const look = value === null ? "unborn" : isLost ? "lost" : "holds";
  button.dataset.look = look;
  button.toggleAttribute("data-assumed", value !== null && !settled);
  button.toggleAttribute("data-between", value !== null && values.level[value] === BETWEEN);
  button.toggleAttribute("data-earlier", value !== nodes.value[node]);
  button.toggleAttribute("data-flag", attribute.flag);
  button.classList.toggle("selected", node === state.centre);
  const mark = { unborn: "\u00b7", lost: "\u2717", holds: "\u2713" }[look];
  const own = `${attribute.name}(`;
  button.children[0].textContent = value === null || settled ? mark : `${mark}?`;
  const bare = text.startsWith(own) ? text.slice(own.length, -1) : text;
  // A cell of a table wraps only between the members of a list.
  button.children[2].textContent = button.matches(".cell") ? bare.replace(/(?<!,) /g, "\u00a0") : bare;
  const doubt = value === null || settled ? "" : ", assumed so far";
  const relation = button.dataset.relation ? ` (${button.dataset.relation})` : "";
  button.title = `${attribute.name} of ${placeName(node)}: ${text}${doubt}${relation}`;
  button.setAttribute("aria-label", button.title);
}

function paintFacts() {
  document.querySelectorAll("[data-node]").forEach(paintFact);
}

function markSelected() {
  for (const button of document.querySelectorAll(".selected")) button.classList.remove("selected");
  const subjects = ["finding", "call", "pointer"].map((kind) => `[data-subject="${kind} ${state[kind]}"]`);
  for (const button of document.querySelectorAll([`[data-node="${state.centre}"]`, ...subjects].join())) {
    button.classList.add("selected");
  }
}

const heldFirst = (a, b) => holds(b) - holds(a) || nodes.attribute[a] - nodes.attribute[b];
