// The dependences around one fact: its readers on the left, and what it reads on the right.

const BOX = { narrowest: 88, widest: 260, height: 58, gapX: 36, gapY: 8, margin: 16 };
const MOST_IN_A_COLUMN = 9;

function mostInAColumn() {
  let most = MOST_IN_A_COLUMN;
  while (isOpen(`vg-${most}`)) most *= 3;
  return most;
}

// Breadth first from the centre. Each column keeps its first few, virtual reads before the rest.
function graphColumns(centre) {
  const seen = new Set([centre]);
  const rank = (edge) => (edges.kind[edge] + 1) % EDGE_KINDS.length;
  function column(from, edgesOf, farEnd) {
    const leading = from.flatMap((node) => edgesOf(node).sort((a, b) => rank(a) - rank(b)));
    const fresh = [...new Set(leading.map((edge) => farEnd[edge]))].filter((node) => !seen.has(node));
    const members = fresh.slice(0, mostInAColumn());
    members.forEach((node) => seen.add(node));
    return { members, hidden: fresh.length - members.length };
  }
  const columns = [{ members: [centre], hidden: 0 }, column([centre], edgesFrom, edges.read)];
  const readers = column([centre], edgesTo, edges.reader);
  while (columns.length <= state.depth) {
    columns.push(column(columns.at(-1).members, edgesFrom, edges.read));
  }
  return [readers, ...columns].filter(({ members }) => members.length);
}

// Where an edge runs, and the angle at which it arrives.
function route(from, to, right) {
  const middle = BOX.height / 2;
  const [y1, y2] = [from.y + middle, to.y + middle];
  if (to.x > from.x) {
    const [x1, x2, bend] = [from.x + right, to.x, BOX.gapX / 2];
    const d = `M${x1},${y1} C${x1 + bend},${y1} ${x2 - bend - 6},${y2} ${x2 - 10},${y2}`;
    return { d, x: x2, y: y2, angle: 0 };
  }
  // Backwards or within a column: off the middle, to stay clear of the edges that go forwards.
  const [x2, low] = [to.x + right, 16];
  const [x1, start, out] = to.x === from.x ? [x2, y1 - low, 30] : [from.x, y1 + low, -BOX.gapX / 2];
  const d = `M${x1},${start} C${x1 + out},${start} ${x2 + 30},${y2 + low} ${x2 + 10},${y2 + low}`;
  return { d, x: x2, y: y2 + low, angle: 180 };
}

// The kinds differ in line and in head, so that colour is not needed to tell them apart.
const HEADS = {
  required: "M0,0 L-11,-5 L-11,5 Z",
  optional: "M-8,-5 L0,0 L-8,5 M0,0 L-10,0",
  virtual: "M0,0 L-7,-5 L-14,0 L-7,5 Z",
};

function arrow(kind, { d, x, y, angle }) {
  return svg(`g.edge.${kind}`, null,
    svg("title", null, kind),
    svg("path.shaft", { d }),
    svg("path.head", { d: HEADS[kind], transform: `translate(${x},${y}) rotate(${angle})` }));
}

function graphLegend() {
  const meanings = {
    required: "The reader is lost if this is",
    optional: "The reader runs again if this changes",
    virtual: "It decides whether a later rewrite may add a use",
  };
  const sample = { d: "M2,8 L36,8", x: 44, y: 8, angle: 0 };
  const depth = h("select", {
    id: "depth",
    change() {
      go({ depth: Number(depth.value) });
      byId("depth").focus();
    },
  }, [1, 2, 3, 4].map((n) => h("option", { selected: n === state.depth || null }, String(n))));
  return h("div.legend", null,
    EDGE_KINDS.map((kind) => h("span", { title: meanings[kind] },
      svg("svg", { width: 46, height: 16, "aria-hidden": "true" }, arrow(kind, sample)), kind)),
    h("span.detail", null, "An arrow points at what was read."),
    h("label", null, "Depth ", depth));
}

function graphView(pane) {
  const centre = state.centre;
  if (centre === NONE) return fill(pane, h("p.empty", null, "Choose a fact to see its dependences."));
  const columns = graphColumns(centre);
  const pitch = BOX.height + BOX.gapY;
  const tallest = Math.max(...columns.map(({ members, hidden }) => members.length + (hidden > 0)));
  const spots = new Map();
  const boxes = [];
  const room = (pane.offsetWidth - 4 * BOX.margin + BOX.gapX) / columns.length - BOX.gapX;
  const boxWidth = Math.floor(Math.max(BOX.narrowest, Math.min(BOX.widest, room)));
  const style = ({ x, y }) => ({ left: `${x}px`, top: `${y}px`, width: `${boxWidth}px`, height: `${BOX.height}px` });
  columns.forEach(({ members, hidden }, index) => {
    const top = BOX.margin + (Math.max(0, Math.min(tallest, MOST_IN_A_COLUMN + 1) - members.length - (hidden > 0)) * pitch) / 2;
    const spot = (row) => ({ x: BOX.margin + index * (boxWidth + BOX.gapX), y: top + row * pitch });
    members.forEach((node, row) => spots.set(node, spot(row)));
    const click = () => {
      setOpen(`vg-${mostInAColumn()}`, true);
      render({ afresh: true });
    };
    if (hidden) {
      const label = `${formatCount(hidden)} more`;
      boxes.push(h("button.more", { style: style(spot(members.length)), click }, label));
    }
  });

  const shown = [...spots.keys()].flatMap(edgesFrom).filter((edge) => spots.has(edges.read[edge]));
  const arrows = shown.map((edge) => {
    const [from, to] = [spots.get(edges.reader[edge]), spots.get(edges.read[edge])];
    return arrow(EDGE_KINDS[edges.kind[edge]], route(from, to, boxWidth));
  });
  const light = (node) => () => shown.forEach((edge, index) => {
    const touches = edges.reader[edge] === node || edges.read[edge] === node;
    arrows[index].classList.toggle("faint", node !== NONE && node !== centre && !touches);
  });
  for (const [node, spot] of spots) {
    const ways = shown.flatMap((edge) => [
      edges.read[edge] === node && `${EDGE_KINDS[edges.kind[edge]]} read by ${attributeOf(edges.reader[edge]).name}`,
      edges.reader[edge] === node && edges.read[edge] === centre && `${EDGE_KINDS[edges.kind[edge]]} reader`,
    ]);
    const listeners = { focus: light(node), blur: light(NONE), mouseenter: light(node), mouseleave: light(NONE) };
    const relation = [...new Set(ways.filter(Boolean))].join("; ");
    const box = factButton(node, "button.fact.box", { below: placeName(node), relation });
    boxes.push(furnish(box, [], { style: style(spot), ...listeners }, []));
  }
  const width = 3 * BOX.margin + columns.length * (boxWidth + BOX.gapX) - BOX.gapX;
  const height = 2 * BOX.margin + tallest * pitch;
  fill(
    pane,
    graphLegend(),
    h("div.canvas", { style: { width: `${width}px`, height: `${height}px` } },
      svg("svg", { width, height, "aria-hidden": "true" }, arrows), boxes),
  );
  return () => pane.querySelector(".selected").scrollIntoView({ block: "nearest", inline: "nearest" });
}
