// All that the page shows. It is kept in the address, so that Back works and a link can be passed on.

const VIEWS = ["code", "graph", "changes", "kernels", "calls", "findings"];

// The reasons are about one of these at a time.
const NO_SUBJECT = { node: NONE, centre: NONE, finding: NONE, call: NONE, pointer: NONE };
const mainFunction = functions.findIndex((each) => each.symbol === "@main" && !each.declared);
const DEFAULTS = {
  view: "code",
  fn: mainFunction === NONE ? functions.findIndex((each) => !each.declared) : mainFunction,
  line: 0,
  ...NO_SUBJECT, // `node` is the fact that is explained, and `centre` the one that is looked at
  part: NONE, // the question about one part of that fact
  step: "", // the step of the reasons that is looked at
  open: "", // what is unfolded: keys that start with "r" in the reasons, and with "v" in the view
  search: "",
  all: 0,
  depth: 2,
  time: eventCount,
};
const LIMITS = {
  fn: functions.length, line: lines.length, node: nodeCount, centre: nodeCount,
  finding: findings.length, call: calls.line.length, pointer: pointers.line.length,
  part: questions.node.length, all: 2, depth: 5, time: eventCount + 1,
};
const state = { ...DEFAULTS };

const subjectOf = ({ node, finding, call, pointer }) => `${node} ${finding} ${call} ${pointer}`;
const sceneOf = ({ view, fn, centre }) => `${view} ${{ code: fn, calls: fn, graph: centre }[view]}`;
const isExplaining = () => subjectOf(state) !== subjectOf(NO_SUBJECT);
const openKeys = () => state.open.split(",").filter(Boolean);
const isOpen = (key) => openKeys().includes(key);

let pendingAddress = null;

function writeAddress(method) {
  clearTimeout(pendingAddress);
  pendingAddress = null;
  const given = Object.entries(state).filter(([name, value]) => value !== DEFAULTS[name]);
  const address = `#${new URLSearchParams(given)}`;
  try {
    if (address !== (location.hash || "#")) history[method](null, "", address);
  } catch {
    // A frame of a notebook has no address of its own.
  }
}

// A move that Back undoes.
function go(changes) {
  if (pendingAddress) writeAddress("replaceState");
  const next = { ...state, ...changes };
  const isNewSubject = subjectOf(next) !== subjectOf(state);
  if (isNewSubject) next.part = NONE;
  const isNewQuestion = isNewSubject || next.part !== state.part;
  if (isNewQuestion) next.step = "";
  const isOutdated = { r: isNewQuestion, v: sceneOf(next) !== sceneOf(state) };
  Object.assign(state, next, { open: openKeys().filter((key) => !isOutdated[key[0]]).join() });
  writeAddress("pushState");
  render();
}

// A change too small for an entry in the history. Browsers refuse many writes in a short time.
function adjust(changes) {
  Object.assign(state, changes);
  pendingAddress ??= setTimeout(() => writeAddress("replaceState"), 100);
  render();
}

function setOpen(key, opens) {
  adjust({ open: [...openKeys().filter((each) => each !== key), ...(opens ? [key] : [])].join() });
}

function readAddress() {
  clearTimeout(pendingAddress);
  pendingAddress = null;
  Object.assign(state, DEFAULTS);
  for (const [name, text] of new URLSearchParams(location.hash.slice(1))) {
    if (Object.hasOwn(LIMITS, name)) {
      if (/^\d+$/.test(text) && text < LIMITS[name]) state[name] = Number(text);
    } else if (Object.hasOwn(DEFAULTS, name) && (name !== "view" || VIEWS.includes(text))) {
      state[name] = text;
    }
  }
  if (state.centre === NONE) state.centre = state.node;
}

const placeOf = (position) => ({ fn: functionOfPosition(position), line: positions.line[position] });
const placeOfLine = (line) => ({ fn: functionAtLine[line], line });
const explain = (changes) => go({ ...NO_SUBJECT, ...changes });

function select(node, changes) {
  explain({ node, centre: node, ...placeOf(nodes.position[node]), ...changes });
}
