// Where the user is. It is kept in the address, so that Back works and a link can be passed on.

const VIEWS = ["code", "graph", "changes", "kernels"];

// `node` is the fact that is explained, and `centre` the step of its reasons that is looked at.
const state = { view: "code", fn: MODULE, line: 0, node: NONE, centre: NONE };
const settings = { everything: false, time: eventCount };

function go(changes) {
  Object.assign(state, changes);
  const address = `#${new URLSearchParams(state)}`;
  try {
    if (address !== location.hash) history.pushState(null, "", address);
  } catch {
    // A frame of a notebook has no address of its own.
  }
  render();
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (name, limit, otherwise) =>
    /^\d+$/.test(given.get(name)) && given.get(name) < limit ? Number(given.get(name)) : otherwise;
  state.view = VIEWS.includes(given.get("view")) ? given.get("view") : "code";
  state.fn = number("fn", functions.length, functions.findIndex((each) => !each.declared));
  state.line = number("line", lines.length, 0);
  state.node = number("node", nodeCount, NONE);
  state.centre = number("centre", nodeCount, state.node);
}

const placeOf = (position) => ({ fn: functionOfPosition(position), line: positions.line[position] });

function select(node, changes) {
  go({ node, centre: node, ...placeOf(nodes.position[node]), ...changes });
}
