// The list of functions, and what a search puts in its place.

const kernelFunctions = new Set(data.kernels.rows.map((row) => row.function));
const changedFunctions = new Map(data.changes.sections.filter(({ status }) => status !== "unchanged").map((each) => [each.function, each]));
let lowered = null; // the texts in lower case, made at the first search
let found = { rows: [], list: null };

function lowerTexts() {
  const lower = (text) => text.toLowerCase();
  return {
    functions: functions.map(({ name, symbol }) => lower(`${name} ${symbol}`)),
    attributes: attributes.map(({ name }) => lower(name)),
    strings: strings.map(lower),
    // With the attributes that a `#0` stands for.
    lines: lines.map((line) => lower(line.replace(/#\d+/g, (group) => `${group} ${data.groups[group] ?? ""}`))),
  };
}

// A number is sought whole, so that `16` does not find `%116`.
function testFor(word) {
  if (!/^\d+$/.test(word)) return (text) => text.includes(word);
  const whole = new RegExp(`(?<![\\w%#!.])${word}(?!\\w)`);
  return (text) => text.includes(word) && whole.test(text);
}

// Each word must occur in a fact's attribute, value, position or function. "not" asks for the lost.
function factsMatching(words) {
  const wantsLost = words.includes("not");
  const tests = words.filter((word) => word !== "not").map((word) => {
    const has = testFor(word);
    const inAttribute = lowered.attributes.map(has);
    const inFunction = lowered.functions.map(has);
    const inString = lowered.strings.map(has);
    const inFact = (node) =>
      inAttribute[nodes.attribute[node]] ||
      inString[values.text[nodes.value[node]]] ||
      inString[positions.name[nodes.position[node]]];
    return { inFact, anywhere: (node) => inFact(node) || inFunction[functionOf(node)] };
  });
  const [held, lost] = [[], []];
  for (let node = 0; node < nodeCount; node++) {
    // Most values and operands have nothing to be said of them, and that would bury the rest.
    const isBuried = !nodes.listed[node] && !holds(node) && positions.kind[nodes.position[node]] >= INSIDE;
    if (!isProminent(node) || (isBuried && !state.all)) continue;
    if (!tests.every((test) => test.anywhere(node))) continue;
    // A function's name alone finds the function, not each of its facts.
    if (wantsLost || tests.some((test) => test.inFact(node))) (holds(node) ? held : lost).push(node);
  }
  const byPlace = (a, b) => nodes.listed[b] - nodes.listed[a] || functionOf(a) - functionOf(b);
  return [...(wantsLost ? [] : held.sort(byPlace)), ...lost.sort(byPlace)];
}

function searchGroups(query) {
  const all = [...functions.keys()];
  if (!query) {
    const where = (test) => all.filter((fn) => test(functions[fn], fn));
    return [
      ["Kernels", functionRow, where((_, fn) => kernelFunctions.has(fn))],
      ["Functions", functionRow, where((each, fn) => !each.declared && !kernelFunctions.has(fn))],
      ["Declarations", functionRow, where((each) => each.declared)],
    ];
  }
  lowered ??= lowerTexts();
  const words = query.split(/\s+/);
  const tests = words.map(testFor);
  const hasAll = (text) => tests.every((test) => test(text));
  const isFound = ({ rule, message, line }) =>
    hasAll(`${rule} ${message} ${functions[functionAtLine[line]].name}`.toLowerCase());
  // Lines that have the words in the order given come first.
  const matching = groupBy([...lines.keys()].filter((n) => hasAll(lowered.lines[n])), (n) => lowered.lines[n].includes(query));
  return [
    ["Functions", functionRow, all.filter((fn) => hasAll(lowered.functions[fn]))],
    ["Findings", findingRow, [...findings.keys()].filter((index) => isFound(findings[index]))],
    ["Facts", factRow, factsMatching(words)],
    ["Lines of IR", lineRow, [...(matching.get(true) ?? []), ...(matching.get(false) ?? [])]],
  ];
}

function functionRow(fn) {
  const { name, symbol } = functions[fn];
  const status = changedFunctions.get(fn)?.status;
  const stays = () => state.view === "calls" || (state.view === "changes" && status);
  const open = () => go({ fn, line: 0, view: stays() ? state.view : "code" });
  return h(
    "button.result.function",
    { "data-fn": fn, title: `${name}\n${symbol}`, "aria-current": fn === state.fn || null, click: open },
    wrappingName(name),
    status && h("span.badge", { title: `The passes would have it ${status}` },
      status === "removed" ? "\u2212" : "\u00b1"),
  );
}

function factRow(node) {
  const click = () => select(node, { view: state.view === "graph" ? "graph" : "code" });
  return factButton(node, "button.fact.result", { below: placeName(node), click });
}

function lineRow(line) {
  const fn = functionAtLine[line];
  return h(
    "button.result.hit",
    { click: () => go({ view: "code", fn, line }) },
    h("code", null, lines[line].trim()),
    h("bdi.below", null, `${line} in ${functions[fn].name}`),
  );
}

function renderSearch() {
  const pane = byId("found");
  const query = state.search.trim().toLowerCase();
  if (byId("search").value !== state.search) byId("search").value = state.search;
  const rows = searchGroups(query).flatMap(([title, render, items]) => {
    const count = items.length - (render === functionRow && items.includes(MODULE));
    const heading = () => h("h2", null, title, " ", h("span.count", null, formatCount(count)));
    return items.length ? [[heading], ...items.map((item) => [render, item])] : [];
  });
  const list = lazyRows(pane, rows.length, query ? 42 : 26, (at) => rows[at][0](rows[at][1]));
  found = { rows, list };
  fill(pane, list.chunks, !rows.length && h("p.empty", null, "Nothing matches."));
  pane.scrollTop = 0;
}

function markCurrentFunction() {
  const at = found.rows.findIndex(([render, item]) => render === functionRow && item === state.fn);
  const row = at < 0 ? null : found.list.row(at);
  markOnly(byId("found"), "aria-current", row);
  row?.scrollIntoView({ block: "nearest" });
}
