// What the passes would do to the module, as a diff for each function.

const [LOOK_AHEAD, LEAST_LIKENESS] = [30, 0.5];

// The attributes that a line's `#N` stands for, so that a change of the number can be read.
function groupedAttributes(text, groups) {
  const named = text.replace(/"[^"]*"|;.*/g, "").match(/#\d+/g) ?? [];
  return named.flatMap((name) => groups[name]?.match(/(?:"[^"]*"|\([^)]*\)|\S)+/g) ?? []);
}

function attributeChanges(before, after) {
  const old = groupedAttributes(before, data.groups);
  const now = groupedAttributes(after, data.changes.groups);
  return [
    now.filter((each) => !old.includes(each)).map((each) => h("bdi.gained", null, `+${each}`)),
    old.filter((each) => !now.includes(each)).map((each) => h("bdi.dropped", null, `\u2212${each}`)),
  ].flat();
}

// A line with the words that its counterpart lacks marked.
function withDifferences(text, other) {
  const wordsOf = (line) => line.split(/([\s,()]+)/);
  const theirs = groupBy(wordsOf(other), (word) => word);
  const isNew = (word, index) => index % 2 === 0 && word && theirs.get(word)?.pop() === undefined;
  return h("code", null, wordsOf(text).map((word, index) => (isNew(word, index) ? h("mark", null, word) : word)));
}

// The share of their words that two lines have in common.
function likeness(a, b) {
  const [ours, theirs] = [a, b].map((line) => new Set(line.match(/[^\s,()]+/g)));
  return [...ours].filter((word) => theirs.has(word)).length / Math.max(ours.size, theirs.size, 1);
}

// Where a run of lines is replaced, each new one has the likest of the next old ones as a counterpart.
function counterparts(hunk) {
  const others = new Map();
  for (let start = 0; start < hunk.length; ) {
    let [middle, end] = [start, start];
    while (hunk[middle]?.[1] === 0) end = ++middle;
    while (hunk[end]?.[0] === 0) end++;
    for (let [from, added] = [start, middle]; from < middle && added < end; added++) {
      const scores = hunk.slice(from, Math.min(middle, from + LOOK_AHEAD)).map((row) => likeness(row[2], hunk[added][2]));
      const best = Math.max(...scores);
      const isAligned = middle - from === end - added;
      if (best < LEAST_LIKENESS && !isAligned) continue;
      const removed = best < LEAST_LIKENESS ? from : from + scores.indexOf(best);
      others.set(removed, added).set(added, removed);
      from = removed + 1;
    }
    start = Math.max(end, start + 1);
  }
  return others;
}

function diffLine([old, now, text], other) {
  const [kind, sign] = old && now ? ["same", " "] : old ? ["removed", "\u2212"] : ["added", "+"];
  const explained = !old && other && !text.startsWith("attributes") ? attributeChanges(other, text) : [];
  return h(
    `div.line.diff.${kind}`,
    null,
    h("span.number", null, old ? String(old) : ""),
    h("span.number", null, now ? String(now) : ""),
    h("span.sign", null, sign),
    h("span.text", null,
      other ? withDifferences(text, other) : highlighted(text, old ? data.groups : data.changes.groups),
      explained.length > 0 && h("span.explained", null, explained)),
  );
}

function sectionHeading({ name, function: fn, status, hunks, size }) {
  const count = (side) => hunks.flat().filter((row) => row[side] === 0).length;
  return h("h3.section", null,
    fn === NONE ? h("bdi", null, name)
      : h("button.link", { click: () => go({ view: "code", fn, line: 0 }) }, h("bdi", null, name)),
    h("span.detail", null, fn === NONE ? `added, with ${plural(size, "instruction")}` : sizeText(fn) || status),
    h("span.gained", null, `+${count(0)}`),
    h("span.dropped", null, `\u2212${count(1)}`));
}

function remarkRow({ kind, pass, function: name, message, line }) {
  return h("div.remark", null,
    h("span.badge", null, `${pass}: ${kind}`), " ", !line && [h("bdi.subject", null, name), " "], h("bdi", null, message));
}

// A section's rows. A remark follows the line that it is about, or what took that line's place.
function sectionRows(section, remarksAtLine) {
  const rows = [() => sectionHeading(section)];
  section.hunks.forEach((hunk, index) => {
    let others = null; // worked out when a row comes into sight
    const otherOf = (at) => (others ??= counterparts(hunk)).get(at);
    const after = new Map();
    hunk.forEach(([old], at) => old && remarksAtLine.has(old) && after.set(otherOf(at) ?? at, remarksAtLine.get(old)));
    if (index) rows.push(() => h("div.gap", null, "\u22ef"));
    hunk.forEach((row, at) => {
      rows.push(() => diffLine(row, hunk[otherOf(at)]?.[2]));
      for (const remark of after.get(at) ?? []) rows.push(() => remarkRow(remark));
    });
  });
  return rows;
}

function changesView(pane) {
  const { pipeline, sections, remarks, error } = data.changes;
  if (!pipeline) return fill(pane, h("p.empty", null, "No passes were run. For a diff, write the page with -passes=attributor."));
  const remarksAtLine = groupBy(remarks, (remark) => remark.line);
  const placeless = remarksAtLine.get(0) ?? [];
  const rows = [];
  const headingAt = new Map();
  for (const section of sections) {
    headingAt.set(section.function, rows.length);
    for (const row of sectionRows(section, remarksAtLine)) rows.push(row);
  }
  const list = lazyRows(pane, rows.length, 24, (at) => rows[at]());
  const count = sections.filter(({ function: fn, status }) => fn !== MODULE && status !== "unchanged").length;
  const outcome = error ? "stops at a pass that refuses the module; the diff is what came before"
    : sections.some(({ status }) => status !== "unchanged") ? `would change ${plural(count, "function")}` : "would change nothing";
  fill(
    pane,
    h("div.title", null, h("h2", null, h("code", null, `-passes=${pipeline}`)), h("span.detail", null, outcome)),
    error && h("pre.error", null, error.join("\n")),
    placeless.length > 0 && h("div.remarks", null, truncated(placeless, 6, remarkRow, "vr")),
    h("div.listing", null, list.chunks),
  );
  let shown = null;
  return () => {
    const at = headingAt.get(state.fn);
    if (shown !== state.fn && at !== undefined && (at || shown !== null)) list.row(at).scrollIntoView();
    shown = state.fn;
  };
}
