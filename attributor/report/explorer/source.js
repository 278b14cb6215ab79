// The source of the function, beside its IR. Choosing a line on either side marks it on the other.

const originAtLine = new Int32Array(lines.length).fill(NONE);
origins.line.forEach((line, row) => (originAtLine[line] = row));

// The file and the line of source that a line of IR came from, as one key.
function originKey(line) {
  const row = originAtLine[line];
  return row === NONE ? null : `${origins.file[row]}:${origins.source_line[row]}`;
}

function placeText(line) {
  const row = originAtLine[line];
  return row === NONE ? `IR line ${line}` : `${data.sources[origins.file[row]].name}:${origins.source_line[row]}`;
}

function sourceText(line) {
  const row = originAtLine[line];
  return row === NONE ? "" : data.sources[origins.file[row]].lines[origins.source_line[row]]?.trim();
}

// Names the files that the code of a function came from, but which could not be read.
function missingSourcesNote({ first, last }) {
  const files = [...originAtLine.subarray(first, last + 1)].map((row) => data.sources[origins.file[row]]);
  const names = [...new Set(files.filter((file) => file?.missing).map(({ name }) => name))];
  return names.length > 0 && h("p.omission", null,
    "This source was not found, or has changed since it was compiled: ", h("bdi", null, names.join(", ")));
}

// Fills the pane, and returns a function that marks the current line.
function sourceView(pane) {
  const { first, last, stretches = [] } = functions[state.fn];
  const firstLineOf = new Map();
  for (let line = last; line >= first; line--) firstLineOf.set(originKey(line), line);
  const rows = stretches.flatMap(([file, from, to]) => [
    [file, 0],
    ...Array.from({ length: to - from + 1 }, (_, offset) => [file, from + offset]),
  ]);
  const list = lazyRows(pane, rows.length, 21, (at) => {
    const [file, number] = rows[at];
    const { name, lines: texts } = data.sources[file];
    if (!number) return h("div.file", null, h("bdi", null, name));
    const line = firstLineOf.get(`${file}:${number}`);
    const content = [h("span.number", null, String(number)), h("code", null, texts[number])];
    return line ? h("button.line", { click: () => go({ line }) }, content) : h("div.line.idle", null, content);
  });
  fill(pane, list.chunks);
  pane.hidden = !rows.length;
  pane.scrollTo(0, 0);
  return () => {
    const key = originKey(state.line);
    const at = rows.findIndex((row) => row.join(":") === key);
    const row = at < 0 ? null : list.row(at);
    markOnly(pane, "data-current", row);
    if (row) bringIntoSight(row, pane);
  };
}
