// One function: the facts of its signature, and its IR with facts beside the lines.

const TOKENS = new RegExp(
  [
    /(?<comment>;.*|#dbg_.*)/,
    /(?<symbol>@(?:"[^"]*"|[-\w$.]+))/,
    /(?<local>%(?:"[^"]*"|[-\w$.]+))/,
    /(?<label>^(?:"[^"]*"|[-\w$.]+):)/,
    /(?<string>c?"[^"]*")/,
    /(?<metadata>![-\w$.]+)/,
    /(?<group>#\d+)/,
    /(?<type>\b(?:i\d+|ptr|void|half|bfloat|float|double|label)\b)/,
    /(?<number>-?\b\d[\w.+]*|\b(?:true|false|null|undef|poison|zeroinitializer)\b)/,
    /(?<keyword>(?<=^\s{0,8}|= )(?:(?:must|no)?tail call|[a-z_]+))/,
  ].map((each) => each.source).join("|"),
  "g",
);
const functionBySymbol = new Map(functions.map(({ symbol }, fn) => [symbol, fn]));

// A line of IR in colour. With `linked`, another function's name leads to it.
function highlighted(text, groups = data.groups, linked = false) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    const [token] = match;
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    const fn = kind === "symbol" ? functionBySymbol.get(token) : undefined;
    const title = kind === "group" ? groups[token] : functions[fn]?.name;
    parts.push(
      text.slice(end, match.index),
      linked && fn !== undefined && fn !== state.fn
        ? h("button.t-symbol", { title, click: () => go({ fn, line: 0 }) }, token)
        : h(`span.t-${kind}`, { title }, token),
    );
    end = match.index + token.length;
  }
  return h("code", null, parts, text.slice(end));
}

function signatureTable(found, pointing) {
  const order = (position) => positions.kind[position] * 1e6 + positions.operand[position];
  const rows = [...groupBy(found, (node) => nodes.position[node])];
  rows.sort(([a], [b]) => order(a) - order(b));
  const row = ([position, there]) => h(
    "div.signature-row",
    null,
    h("bdi.position", null, strings[positions.name[position]]),
    h("div.facts", null, there.sort(heldFirst).map((node) => factButton(node))),
  );
  const targets = pointing.length > 0 && h("div.signature-row", null,
    h("span.position", null, "points to"), h("div.facts", null, truncated(pointing, 12, pointerButton, "vp")));
  return (rows.length > 0 || targets) && h("div.signature", null, truncated(rows, 24, row, "vs"), targets);
}

// Most values and operands have nothing to be said of them, and that would bury the rest.
function factsBeside(line, found, pointing) {
  const operandOf = (node) => positions.operand[nodes.position[node]];
  const isShown = (node) => holds(node) || (nodes.listed[node] && operandOf(node) === NONE);
  const groups = [...groupBy(state.all ? found : found.filter(isShown), operandOf)];
  const group = ([operand, there]) => h(
    "span.operand",
    null,
    operand !== NONE && h("span.position", null, `arg ${operand}`),
    truncated(there.sort(heldFirst), 8, (node) => factButton(node), `v${line}.${operand}`),
  );
  groups.sort(([a], [b]) => a - b);
  return groups.length + pointing.length > 0 &&
    h("span.facts", null, pointing.map(pointerButton), truncated(groups, 6, group, `v${line}`));
}

function sizeText(fn) {
  const { size, declared } = functions[fn];
  if (fn === MODULE || declared) return "";
  const section = changedFunctions.get(fn);
  const before = plural(size, "instruction");
  if (!data.changes.pipeline) return `${before}, before any pass`;
  if (section?.status === "removed") return `${before} before the passes, which remove it`;
  return `${before} before the passes, ${formatCount(section?.size ?? size)} after`;
}

function codeView(pane) {
  const fn = state.fn;
  const { name, symbol, location, first, last } = functions[fn];
  const numbers = fn === MODULE
    ? [...lines.keys()].filter((line) => lines[line] && functionAtLine[line] === MODULE)
    : Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  const lineOf = (node) => positions.line[nodes.position[node]];
  const isInBody = (node) =>
    positions.kind[nodes.position[node]] >= INSIDE && lines[lineOf(node)] && lineOf(node) !== first;
  const byLine = groupBy(nodesIn(fn).filter(isProminent), (node) => (isInBody(node) ? lineOf(node) : 0));
  const inSignature = (byLine.get(0) ?? []).filter(
    (node) => state.all || fn !== MODULE || nodes.listed[node],
  );

  const list = lazyRows(pane, numbers.length, 21, (at) => {
    const line = numbers[at];
    const origin = originKey(line);
    // Selecting text is no choice of a line.
    const click = ({ target }) => !target.closest("button") && getSelection().isCollapsed && go({ line });
    return h(
      "div.line",
      { "data-line": line, "data-origin": origin, "data-related": (origin && origin === originKey(state.line)) || null, click },
      h("span.number", null, String(line)),
      highlighted(lines[line].replace(/^([-\w$.]+:) +;/, "$1  ;"), data.groups, true), // or the comment would wrap
      factsBeside(line, byLine.get(line) ?? [], line === first ? [] : pointersAtLine(line)),
      findingsAtLine.get(line)?.map((index) => findingButton(index, "button.finding")),
    );
  });
  const details = [symbol !== `@${name}` && symbol, location, sizeText(fn)].filter(Boolean);
  fill(
    pane,
    h("div.title", null,
      h("h2", null, h("bdi", null, name)),
      details.map((text) => h("bdi.detail", null, text)),
      changedFunctions.has(fn) &&
        h("button.link", { click: () => go({ view: "changes" }) }, "What the passes would change")),
    fn !== MODULE && missingSourcesNote(functions[fn]),
    signatureTable(inSignature, fn === MODULE ? [] : pointersAtLine(first)),
    h("div.listing", null, list.chunks),
  );
  return () => {
    const at = numbers.indexOf(state.line);
    const row = at < 0 ? null : list.row(at);
    markOnly(pane, "data-current", row);
    for (const each of pane.querySelectorAll("[data-origin]")) {
      each.toggleAttribute("data-related", each.dataset.origin === originKey(state.line));
    }
    if (state.line === first) {
      const chosen = pane.querySelector(".signature .selected");
      (chosen ?? row).scrollIntoView({ block: "nearest" });
    } else if (row) {
      bringIntoSight(row, pane);
    }
  };
}
