// The table of kernels, with a picture of each frame.

const MOST_SPANS = 200;
const SWATCHES = 6;
const endOf = ([, start, size]) => start + (size ?? 0);

// One scale serves all frames, and a variable has the same colour in each.
function framePainter() {
  const spans = data.kernels.rows.flatMap((row) => row.cells.flatMap((cell) => cell?.spans ?? []));
  const largest = spans.reduce((most, span) => Math.max(most, endOf(span)), 1);
  const share = spans.some(([, , size]) => size === null) ? 80 : 100; // room for the dynamic part
  const colours = new Map([...new Set(spans.map(([label]) => label))].map((label, n) => [label, n % SWATCHES]));
  const percent = (bytes) => `${(share * bytes) / largest}%`;
  const look = ([label, , size]) => (size === null ? "dynamic" : `swatch-${colours.get(label)}`);
  const bytes = ([, start, size]) => `${start}..${size === null ? " (dynamic)" : start + size}`;

  return (node, own) => {
    const sorted = own.toSorted((a, b) => a[1] - b[1]);
    const end = sorted.reduce((most, span) => Math.max(most, endOf(span)), 0);
    const piece = (span) => h(`span.piece.${look(span)}`, {
      title: `${span[0]}: ${bytes(span)}`,
      style: { left: percent(span[1]), width: span[2] === null ? `${100 - share}%` : percent(span[2]) },
    }, h("bdi", null, span[0]));
    const key = (span) => h("span.key", null,
      h(`span.dot.${look(span)}`), h("bdi", null, span[0]), h("span.detail", null, bytes(span)));
    return {
      size: plural(end, "byte"),
      picture: [
        h("div.frame", { "aria-hidden": "true" },
          h("span.extent", { style: { width: percent(end) } }), sorted.slice(0, MOST_SPANS).map(piece)),
        h("div.keys", null, truncated(sorted, 8, key, `vk${node}`)),
      ],
    };
  };
}

function kernelsView(pane) {
  const { headings, rows } = data.kernels;
  if (!rows.length) return fill(pane, h("p.empty", null, "The module has no kernels."));
  const paint = framePainter();
  const cell = (content, column) => {
    const label = { "data-heading": headings[column] };
    if (!content) return h("td");
    const { node, spans } = content;
    if (!spans?.length) return h("td", label, factButton(node, "button.fact.cell"));
    const { size, picture } = paint(node, spans);
    const click = ({ target }) => !target.closest("button") && select(node);
    return h("td.picture", { ...label, click }, factButton(node, "button.fact.cell.named", { label: size }), picture);
  };
  const row = (at) => {
    const { function: fn, cells } = rows[at];
    const open = () => go({ view: "code", fn, line: 0 });
    const name = h("button.link", { click: open, title: functions[fn].name },
      h("bdi", null, withoutKernelPrefix(functions[fn].name)));
    return h("tr", null, h("th", { scope: "row" }, name), cells.map(cell));
  };
  const head = h("tr", null, ["Kernel", ...headings].map((text) => h("th", { scope: "col" }, text)));
  fill(pane, h("table.kernels", null, h("thead", null, head), lazyRows(pane, rows.length, 70, row, "tbody").chunks));
}
