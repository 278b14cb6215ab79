// What a pointer may point to. Pointers with the same targets share one set.

const pointersAtLine = groupRows(pointers.line, lines.length);
const membersOf = groupRows(members.set, pointers.set.reduce((most, set) => Math.max(most, set + 1), 0));

// Unknown memory is made on no line, and counting it as one object would claim too much.
function countOfTargets(targets) {
  const vague = targets.filter((row) => !members.line[row]).map((row) => strings[members.text[row]]);
  const objects = targets.length - vague.length;
  return (objects || !vague.length ? [plural(objects, "object"), ...vague] : vague).join(" or ");
}

function pointerButton(pointer) {
  const targets = membersOf(pointers.set[pointer]);
  const name = strings[pointers.name[pointer]];
  const told = targets.length === 1 ? strings[members.text[targets[0]]] : countOfTargets(targets);
  const click = () => explain({ pointer, ...placeOfLine(pointers.line[pointer]) });
  return h("button.pointer", { click, title: `${name} may point to ${told}`, "data-subject": `pointer ${pointer}` },
    h("bdi", null, `${name} \u2192 ${told}`));
}

function pointerReasons(pointer) {
  const targets = membersOf(pointers.set[pointer]);
  const within = functions[functionAtLine[pointers.line[pointer]]].name;
  const target = (row, index) => {
    const line = members.line[row];
    return stepButton(`m${index}`, line ? placeOfLine(line) : {}, null,
      h("bdi.sentence.subject", null, strings[members.text[row]]),
      line > 0 && excerpt(placeText(line), sourceText(line), line));
  };
  return [
    h("h2", null, h("bdi", null, `${strings[pointers.name[pointer]]} in ${within}`)),
    h("h3", null, targets.length ? `May point to ${countOfTargets(targets)}` : "Points to no object"),
    h("div.premises", null, truncated(targets, 20, target, "rm")),
    h("p.summary", null, "For the reasons: ", h("code", null, "attributor why FILE FUNCTION points_to --at %VALUE")),
  ];
}
