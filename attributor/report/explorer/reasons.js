// Why the chosen fact holds or was lost, and what happened to it during the solve.

function excerptOf(position) {
  const [row] = excerptsOf(position);
  const line = positions.line[position];
  if (row !== undefined) return excerpt(strings[excerpts.place[row]], strings[excerpts.text[row]], line);
  return line ? excerpt("", "", line) : h("span.excerpt", null, "at ", h("bdi", null, positionName(position)));
}

function reasonButton(step, id, { isFirst = false, reason = strings[steps.reason[step]] } = {}) {
  const node = steps.node[step];
  const at = steps.at[step];
  const shown = at !== NONE && positions.line[at] ? at : nodes.position[node];
  return stepButton(
    id,
    { centre: node, ...placeOf(shown) },
    { "data-holds": steps.holds[step] },
    h("span.sentence", null,
      !isFirst && h("span.because", null, "because "),
      h("b", null, strings[steps.claim[step]]), " ",
      h("bdi", null, strings[steps.verdict[step]]), " for ",
      h("bdi.subject", null, placeName(node)),
      reason && [": ", h("bdi", null, reason)]),
    at !== NONE && excerptOf(at),
  );
}

// A loss has one cause after another, back to the first.
function chainOf(first) {
  const causes = [];
  const seen = new Set();
  let step = first;
  for (; step !== undefined && !seen.has(step); [step] = stepsAfter(step)) {
    seen.add(step);
    causes.push([step, { isFirst: step === first }]);
  }
  if (step !== undefined) causes.push([step, { reason: "it would rest on itself" }]);
  return chain(causes.length, (index, id) => reasonButton(causes[index][0], id, causes[index][1]));
}

// What holds rests on a tree of facts, which opens a level at a time.
function treeOf(step, id = "rt", above = []) {
  if (above.includes(step)) {
    return h("div.branch", null, reasonButton(step, id, { reason: "a cycle, see above" }));
  }
  const premises = stepsAfter(step);
  const below = h("div.premises");
  const startsOpen = !above.length || (above.length < 3 && premises.length === 1);
  const unfold = () => {
    const opens = startsOpen !== isOpen(id);
    const branch = (each, index) => treeOf(each, `${id}.${index}`, [...above, step]);
    toggle.setAttribute("aria-expanded", opens);
    fill(below, opens && truncated(premises, 20, branch, id));
  };
  const toggle = premises.length > 0 && h("button.toggle", {
    "aria-label": `What it rests on: ${plural(premises.length, "fact")}`,
    click: () => (setOpen(id, !isOpen(id)), unfold()),
  });
  if (toggle) unfold();
  return h("div.branch", null, toggle, reasonButton(step, id, { isFirst: !above.length }), below);
}

function lossSection(node, general, parts) {
  const asked = parts.includes(state.part) ? state.part : general;
  const choice = (part) => h("button.part",
    { click: () => go({ part: part === asked ? NONE : part }), "aria-pressed": part === asked },
    strings[questions.part[part]]);
  return [
    h("h3", null, holds(node) ? "Why it is no better" : "Why it was lost"),
    parts.length > 0 && h("div.parts", { role: "group", "aria-label": "Ask about one part" }, parts.map(choice)),
    chainOf(questions.step[asked]),
  ];
}

function historySection(node) {
  const row = (event) => h(
    "button.event",
    { click: () => setTime(event + 1), title: "Move the replay here" },
    h("span.number", null, formatCount(event + 1)),
    h("span", null, EVENT_KINDS[events.kind[event]]),
    h("bdi.value", null, valueText(events.value[event])),
  );
  return [h("h3", null, "During the solve"), truncated(eventsOf(node), 12, row, "re")];
}

function overview() {
  const listed = [...nodes.listed.keys()].filter((node) => nodes.listed[node] && isProminent(node));
  const groups = [...groupBy(listed, attributeOf)].sort(([a], [b]) => a.name.localeCompare(b.name));
  const row = ([attribute, found]) => {
    const held = found.filter(holds).length;
    return h("button.tally", { click: () => go({ search: attribute.name }), title: attribute.summary },
      h("span.name", null, wrappingName(attribute.name)),
      h("span.count", null, `${formatCount(held)} of ${formatCount(found.length)}`),
      h("span.meter", null, h("span", { style: { width: `${(100 * held) / found.length}%` } })));
  };
  return [
    h("h2", null, "Choose a fact to see why"),
    h("p.summary", null,
      `The solve made ${plural(nodeCount, "fact")}, with ${plural(edges.read.length, "dependence")}.`),
    data.omissions.length > 0 && [h("h3", null, "Left out of this page"), data.omissions.map((text) => h("p.omission", null, text))],
    h("h3", null, "Positions where something holds"),
    groups.map(row),
  ];
}

function factReasons(node) {
  const attribute = attributeOf(node);
  const asked = questionsOf(node);
  const general = asked.filter((question) => questions.part[question] === NONE);
  const lost = general.find((question) => !steps.holds[questions.step[question]]);
  const held = general.find((question) => steps.holds[questions.step[question]]);
  const parts = asked.filter((question) => !general.includes(question));
  const [reads, readers] = [edgesFrom(node).length, edgesTo(node).length];
  return [
    factButton(node, "button.fact.headline", { below: placeName(node) }),
    attribute.summary && h("p.summary", null, attribute.summary),
    attribute.inductive && h("p.summary", null, "It is inductive: it rises from the worst value."),
    h("button.link", { click: () => go({ view: "graph", centre: node }) },
      `Graph: it reads ${plural(reads, "fact")}, and has ${plural(readers, "reader")}`),
    lost !== undefined && lossSection(node, lost, parts),
    held !== undefined && [h("h3", null, "Why it holds"), treeOf(questions.step[held])],
    eventsOf(node).length > 0 && historySection(node),
  ];
}

function renderReasons() {
  const pane = byId("reasons");
  const builders = { node: factReasons, finding: findingReasons, call: callReasons, pointer: pointerReasons };
  const kind = Object.keys(builders).find((each) => state[each] !== NONE);
  const close = h("button.close", { "aria-label": "Close", click: () => explain({}) }, "\u00d7");
  fill(pane, kind ? [close, builders[kind](state[kind])] : overview());
  pane.scrollTop = 0;
}

function markCurrentStep() {
  const current = [...byId("reasons").querySelectorAll(".step")].find((each) => each.dataset.step === state.step);
  markOnly(byId("reasons"), "aria-current", current);
  current?.scrollIntoView({ block: "nearest" });
}

function walkReasons(direction) {
  const buttons = [...byId("reasons").querySelectorAll(".step, :is(.chain, .premises) > .more")];
  const next = buttons[buttons.findIndex((each) => each.hasAttribute("aria-current")) + direction];
  next?.focus();
  next?.click();
  if (next?.matches(".more")) walkReasons(direction); // the steps that it stood for are there now
}
