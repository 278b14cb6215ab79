// Why the chosen fact holds or was lost, and what happened to it during the solve.

const [FIRST_STEPS, LAST_STEPS] = [12, 8];

function excerptOf(position) {
  const [row] = excerptsOf(position);
  const line = positions.line[position];
  const source = row === undefined ? "" : strings[excerpts.text[row]];
  const place = row === undefined ? line > 0 && `line ${line}` : strings[excerpts.place[row]];
  if (!place) return h("span.excerpt", null, "at ", h("bdi", null, positionName(position)));
  const text = source ? h("code", null, source) : highlighted(lines[line].trim());
  return h("span.excerpt", null, h("bdi.place", null, place), " ", text);
}

// Choosing a step shows its place, and leaves the chain as it is.
function stepButton(step, { isFirst = false, reason = strings[steps.reason[step]] } = {}) {
  const node = steps.node[step];
  const at = steps.at[step];
  const shown = at !== NONE && positions.line[at] ? at : nodes.position[node];
  const button = h(
    "button.step",
    {
      "data-holds": steps.holds[step],
      click() {
        markOnly(byId("reasons"), "aria-current", button);
        go({ centre: node, view: state.view === "graph" ? "graph" : "code", ...placeOf(shown) });
      },
    },
    h("span.sentence", null,
      !isFirst && h("span.because", null, "because "),
      h("b", null, strings[steps.claim[step]]), " ",
      h("bdi", null, strings[steps.verdict[step]]), " for ",
      h("bdi.subject", null, placeName(node)),
      reason && [": ", h("bdi", null, reason)]),
    at !== NONE && excerptOf(at),
  );
  return button;
}

// A loss has one cause after another, back to the first.
function chainOf(first) {
  const chain = [];
  const seen = new Set();
  let step = first;
  for (; step !== undefined && !seen.has(step); [step] = stepsAfter(step)) {
    seen.add(step);
    chain.push([step, { isFirst: step === first }]);
  }
  if (step !== undefined) chain.push([step, { reason: "it would rest on itself" }]);
  const item = ([each, options]) => h("div.link-of-chain", null, stepButton(each, options));
  const split = chain.length > FIRST_STEPS + 2 * LAST_STEPS ? -LAST_STEPS : chain.length;
  const start = chain.slice(0, split);
  const most = split < 0 ? FIRST_STEPS : chain.length;
  return h("div.chain", null, truncated(start, most, item), chain.slice(split).map(item));
}

// What holds rests on a tree of facts, which opens a level at a time.
function treeOf(step, above = []) {
  if (above.includes(step)) {
    return h("div.branch", null, stepButton(step, { reason: "a cycle, see above" }));
  }
  const premises = stepsAfter(step);
  const below = h("div.premises");
  const toggle = premises.length > 0 && h("button.toggle", {
    "aria-expanded": "false",
    "aria-label": `What it rests on: ${plural(premises.length, "fact")}`,
    click() {
      const opens = toggle.getAttribute("aria-expanded") === "false";
      toggle.setAttribute("aria-expanded", opens);
      fill(below, opens && truncated(premises, 20, (each) => treeOf(each, [...above, step])));
    },
  });
  if (toggle && (!above.length || (above.length < 3 && premises.length === 1))) toggle.click();
  return h("div.branch", null, toggle, stepButton(step, { isFirst: !above.length }), below);
}

function lossSection(node, general, parts) {
  const holder = h("div", null, chainOf(questions.step[general]));
  const choices = h("div.parts", { role: "group", "aria-label": "Ask about one part" });
  const choice = (question) => {
    const button = h("button.part", {
      click() {
        markOnly(choices, "aria-pressed", button);
        fill(holder, chainOf(questions.step[question]));
      },
    }, strings[questions.part[question]]);
    return button;
  };
  fill(choices, parts.map(choice));
  const title = holds(node) ? "Why it is no better" : "Why it was lost";
  return [h("h3", null, title), parts.length > 0 && choices, holder];
}

function historySection(node) {
  const row = (event) => h(
    "button.event",
    { click: () => setTime(event + 1), title: "Move the replay here" },
    h("span.number", null, formatCount(event + 1)),
    h("span", null, EVENT_KINDS[events.kind[event]]),
    h("bdi.value", null, valueText(events.value[event])),
  );
  return [h("h3", null, "During the solve"), truncated(eventsOf(node), 12, row)];
}

function overview() {
  const listed = [...nodes.listed.keys()].filter((node) => nodes.listed[node] && isProminent(node));
  const groups = [...groupBy(listed, attributeOf)].sort(([a], [b]) => a.name.localeCompare(b.name));
  const row = ([attribute, found]) => {
    const held = found.filter(holds).length;
    const search = () => {
      byId("search").value = attribute.name;
      renderSearch();
    };
    return h("button.tally", { click: search, title: attribute.summary },
      h("span.name", null, attribute.name),
      h("span.meter", null, h("span", { style: { width: `${(100 * held) / found.length}%` } })),
      h("span.count", null, `${formatCount(held)} of ${formatCount(found.length)}`));
  };
  return [
    h("h2", null, "Choose a fact to see why"),
    h("p.summary", null,
      `The solve made ${plural(nodeCount, "fact")}, with ${plural(edges.read.length, "dependence")}.`),
    h("h3", null, "Positions where something holds"),
    groups.map(row),
  ];
}

function renderReasons() {
  const pane = byId("reasons");
  const node = state.node;
  pane.scrollTop = 0;
  if (node === NONE) return fill(pane, overview());
  const attribute = attributeOf(node);
  const asked = questionsOf(node);
  const general = asked.filter((question) => questions.part[question] === NONE);
  const lost = general.find((question) => !steps.holds[questions.step[question]]);
  const held = general.find((question) => steps.holds[questions.step[question]]);
  const parts = asked.filter((question) => !general.includes(question));
  const [reads, readers] = [edgesFrom(node).length, edgesTo(node).length];
  fill(
    pane,
    h("button.close", { "aria-label": "Close", click: () => go({ node: NONE, centre: NONE }) }, "\u00d7"),
    factButton(node, "button.fact.headline", { below: placeName(node) }),
    attribute.summary && h("p.summary", null, attribute.summary),
    attribute.inductive && h("p.summary", null, "It is inductive: it rises from the worst value."),
    h("button.link", { click: () => go({ view: "graph", centre: node }) },
      `Graph: it reads ${plural(reads, "fact")}, and has ${plural(readers, "reader")}`),
    lost !== undefined && lossSection(node, lost, parts),
    held !== undefined && [h("h3", null, "Why it holds"), treeOf(questions.step[held])],
    historySection(node),
  );
}

function walkReasons(direction) {
  const buttons = [...byId("reasons").querySelectorAll(".step, :is(.chain, .premises) > .more")];
  const next = buttons[buttons.findIndex((each) => each.hasAttribute("aria-current")) + direction];
  next?.focus();
  next?.click();
  if (next?.matches(".more")) walkReasons(direction); // the steps that it stood for are there now
}
