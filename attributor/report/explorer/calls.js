// The call graph around one function: its callers on the left, and its callees on the right.

const CALL_KINDS = ["direct", "indirect", "callback", "assembly"];
const callerOf = (call) => functionAtLine[calls.line[call]];
const callsFrom = groupRows(calls.line.map((line) => functionAtLine[line]), functions.length);
const callsTo = groupRows(calls.target.map((fn) => (fn === NONE ? MODULE : fn)), functions.length);
const isDirect = (call) => CALL_KINDS[calls.kind[call]] === "direct";
const targetName = (call) => functions[calls.target[call]]?.name ?? strings[calls.rest[call]];

// A call that names what it runs leads to its line. Any other has reasons.
function siteButton(call) {
  const line = calls.line[call];
  const kind = CALL_KINDS[calls.kind[call]];
  const hasReasons = kind === "indirect" || kind === "callback";
  const click = () => (hasReasons ? explain({ call }) : go({ view: "code", ...placeOfLine(line) }));
  return h("button.link.site", { click, "data-subject": `call ${call}` },
    h("bdi", null, placeText(line)), hasReasons && ` ${kind}: why?`);
}

function neighbours(side, own, otherEnd, nameOf) {
  // Two functions may have one name, as the variants of a destructor do.
  const byEnd = groupBy(own, (call) => `${otherEnd(call)} ${nameOf(call)}`);
  const groups = [...byEnd.values()].sort((a, b) => b.some(isDirect) - a.some(isDirect));
  const box = (sites, index) => {
    const [fn, name] = [otherEnd(sites[0]), nameOf(sites[0])];
    return h(`div.neighbour.${sites.some(isDirect) ? "direct" : CALL_KINDS[calls.kind[sites[0]]]}`, null,
      fn === NONE ? h("bdi.detail", null, name)
        : h("button.name", { click: () => go({ fn, line: 0 }), title: `${name}\n${functions[fn].symbol}` }, wrappingName(name)),
      h("div.sites", null, truncated(sites, 3, siteButton, `v${side}${index}`)));
  };
  return h(`section.${side}`, null,
    h("h3", null, plural(groups.length, side.slice(0, -1))), truncated(groups, 30, box, `v${side}`));
}

function callsView(pane) {
  const fn = state.fn;
  if (fn === MODULE) return fill(pane, h("p.empty", null, "Choose a function to see its calls."));
  const { name, exposed } = functions[fn];
  fill(
    pane,
    h("div.title", null,
      h("h2", null, h("bdi", null, name)),
      exposed && h("span.detail", null, "Code outside the module may call it."),
      h("button.link", { click: () => go({ view: "code", line: 0 }) }, "Its code")),
    h("p.detail.note", null, "A solid line is a direct call, a dashed one goes through a pointer, and a dotted one is a callback."),
    h("div.around", null,
      neighbours("callers", callsTo(fn), callerOf, (call) => functions[callerOf(call)].name),
      h("div.hub", { title: name }, wrappingName(name)),
      neighbours("callees", callsFrom(fn), (call) => calls.target[call], targetName)),
  );
}

function callReasons(call) {
  const line = calls.line[call];
  const how = functions[calls.broker[call]]?.name ?? "a pointer";
  return [
    h("h2", null, h("bdi", null, `${functions[callerOf(call)].name} may call ${targetName(call)} through ${how}`)),
    h("button.link", { click: () => go({ view: "code", ...placeOfLine(line) }) }, `The call, at ${placeText(line)}`),
    calls.trail[call] !== NONE && [h("h3", null, "Why"), trailFrom(calls.trail[call])],
  ];
}
