// The embedded data, and the indexes over it. A node is one attribute at one position.

const FORMAT_VERSION = 1;
const NONE = -1;
const [FUNCTION, ARGUMENT, RESULT, INSIDE, OTHER] = [0, 1, 2, 3, 4];
const [WORST, BETWEEN, BEST] = [0, 1, 2];
const EVENT_KINDS = ["created", "fell", "rose", "reopened", "settled"];
const EDGE_KINDS = ["required", "optional", "virtual"];

async function readData() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const found = await new Response(stream).json();
  if (found.format_version !== FORMAT_VERSION) {
    throw new Error(`it has version ${found.format_version}, not ${FORMAT_VERSION}`);
  }
  for (const table of Object.values(found.tables)) {
    for (const [name, differences] of Object.entries(table)) {
      const column = (table[name] = new Int32Array(differences));
      for (let row = 1; row < column.length; row++) column[row] += column[row - 1];
    }
  }
  return found;
}

// A function from each key below `count` to the rows that have it, in order.
function groupRows(keys, count) {
  const starts = new Int32Array(count + 1);
  for (const key of keys) starts[key + 1]++;
  for (let key = 0; key < count; key++) starts[key + 1] += starts[key];
  const rows = new Int32Array(keys.length);
  const next = starts.slice();
  for (let row = 0; row < keys.length; row++) rows[next[keys[row]]++] = row;
  return (key) => Array.from(rows.subarray(starts[key], starts[key + 1]));
}

const data = await readData().catch((error) => {
  fill(byId("view"), h("p.empty", null, `The data of this page cannot be read: ${error.message}`));
  throw error;
});
const { attributes, findings, functions, lines, strings } = data;
const { origins, trails, calls, pointers, members } = data.tables;
const { values, positions, excerpts, nodes, edges, events, questions, steps, links } = data.tables;
const nodeCount = nodes.value.length;
const eventCount = events.node.length;

// What lies in no function is shown as one more.
const MODULE = functions.push({ name: "(module)", symbol: "", location: "", declared: false }) - 1;
const functionAtLine = new Int32Array(lines.length).fill(MODULE);
functions.slice(0, MODULE).forEach(({ first, last }, index) => {
  functionAtLine.fill(index, first, last + 1);
});

const functionOfPosition = (position) =>
  positions.function[position] === NONE ? MODULE : positions.function[position];
const functionOf = (node) => functionOfPosition(nodes.position[node]);
const attributeOf = (node) => attributes[nodes.attribute[node]];
const holds = (node) => values.level[nodes.value[node]] !== WORST;
const valueText = (value) => strings[values.text[value]];

const nodesIn = groupRows(nodes.position.map(functionOfPosition), functions.length);
const edgesFrom = groupRows(edges.reader, nodeCount);
const edgesTo = groupRows(edges.read, nodeCount);
const eventsOf = groupRows(events.node, nodeCount);
const questionsOf = groupRows(questions.node, nodeCount);
const linksOf = groupRows(links.step, steps.node.length);
const excerptsOf = groupRows(excerpts.position, positions.name.length);
const stepsAfter = (step) => linksOf(step).map((link) => links.next[link]);

function positionName(position) {
  const name = strings[positions.name[position]];
  const within = functions[functionOfPosition(position)].name;
  switch (positions.kind[position]) {
    case FUNCTION: return within;
    case RESULT: return `the result of ${within}`;
    case OTHER: return name;
    default: return `${name} in ${within}`;
  }
}

const placeName = (node) => positionName(nodes.position[node]);

// A node after the first `time` events. Its value is null before it is created.
function stateAt(node, time) {
  if (time >= eventCount) return { value: nodes.value[node], settled: true };
  const last = eventsOf(node).findLast((event) => event < time);
  if (last === undefined) return { value: null, settled: false };
  return { value: events.value[last], settled: EVENT_KINDS[events.kind[last]] === "settled" };
}
