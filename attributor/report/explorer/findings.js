// The bugs that the checkers found, each with the path from its cause to its effect.

const findingsAtLine = groupBy(findings.keys(), (index) => findings[index].line);

function findingButton(index, spec, ...details) {
  const { rule, message, line } = findings[index];
  const click = () => explain({ finding: index, view: "code", ...placeOfLine(line) });
  return h(spec, { click, "data-subject": `finding ${index}` },
    h("span.badge", null, rule), " ", h("bdi", null, message), details);
}

function findingRow(index) {
  const { line } = findings[index];
  return findingButton(index, "button.finding.result",
    h("bdi.below", null, `${placeText(line)} in ${functions[functionAtLine[line]].name}`));
}

function findingsView(pane) {
  const list = lazyRows(pane, findings.length, 46, findingRow);
  fill(
    pane,
    h("div.title", null, h("h2", null, plural(findings.length, "finding")),
      h("span.detail", null, findings.length ? "Choose one to step through its path." : "The checkers found no bug.")),
    h("div.finding-list", null, list.chunks),
  );
  return () => state.finding !== NONE && list.row(state.finding).scrollIntoView({ block: "nearest" });
}

function findingReasons(index) {
  const { rule, message, summary, trail } = findings[index];
  return [
    h("h2", null, h("span.badge", null, rule), " ", h("bdi", null, message)),
    h("p.summary", null, summary),
    h("h3", null, "From the cause to the effect"),
    trailFrom(trail),
  ];
}
