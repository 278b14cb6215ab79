// A path to step through: that of a finding, or the reasons for an edge of the call graph.

const [FIRST_STEPS, LAST_STEPS] = [12, 8];

function excerpt(place, source, line) {
  const text = source ? h("code", null, source) : highlighted(lines[line].trim());
  return h("span.excerpt", null, h("bdi.place", null, place || `IR line ${line}`), " ", text);
}

// Choosing a step shows its place, and leaves the reasons as they are.
function stepButton(id, place, attributes, ...children) {
  const click = () => {
    const view = state.view === "graph" && "centre" in place ? "graph" : "code";
    go({ step: id, view, ...place });
  };
  return h("button.step", { "data-step": id, click, ...attributes }, children);
}

// A long chain shows its start and its end. `button(index, id)` makes a step.
function chain(length, button) {
  const item = (index) => h("div.link-of-chain", null, button(index, `c${index}`));
  const indexes = [...Array(length).keys()];
  const split = length > FIRST_STEPS + 2 * LAST_STEPS ? length - LAST_STEPS : length;
  const start = truncated(indexes.slice(0, split), split < length ? FIRST_STEPS : length, item, "rc");
  return h("div.chain", null, start, indexes.slice(split).map(item));
}

function trailFrom(first) {
  const rows = new Set();
  for (let row = first; row !== NONE && !rows.has(row); row = trails.next[row]) rows.add(row);
  const inOrder = [...rows];
  return chain(inOrder.length, (index, id) => {
    const row = inOrder[index];
    const line = trails.line[row];
    const style = { paddingLeft: `${8 + Math.min(trails.depth[row], 6) * 8}px` };
    return stepButton(id, line ? placeOfLine(line) : {}, { style },
      h("bdi.sentence", null, strings[trails.text[row]]),
      line > 0 && excerpt(strings[trails.place[row]], strings[trails.source[row]], line));
  });
}
