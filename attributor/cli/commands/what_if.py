"""`attributor what-if`: what one more annotation would bring."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from attributor.cli import selection
from attributor.cli.input import module_parser
from attributor.cli.streams import UsageError, write_output
from attributor.engine import FLAG, Attribute, Change, Solution, at_least, describe_value
from attributor.report import collect_facts
from attributor.report.names import counted, full_name, readable

_MOST_NAMED = 5


def main(words: list[str]) -> int:
    parser = module_parser(
        "what-if", "Assume a fact and list what else would hold, or find the best fact to assume."
    )
    parser.add_argument("function", nargs="?", metavar="FUNCTION", help="where to assume the fact")
    parser.add_argument("fact", nargs="?", metavar="FACT", help="an attribute, or ATTRIBUTE:PART")
    parser.flag("at", "%VALUE|result", "one position; by default each that the attribute has")
    parser.flag("a,attribute", "A,B", "list only these; may be repeated", action="append")
    parser.flag("for", "GOAL", "rank the assumptions that would make this hold", dest="goal")
    parser.flag("top", "N", "how many of them to show", type=int, default=10)
    arguments = parser.read(words)
    if arguments.goal and (arguments.function or arguments.attribute or arguments.at):
        raise UsageError("--for finds the fact to assume, so name no function, --at or -a with it")
    if not arguments.goal and not arguments.fact:
        raise UsageError("name a FUNCTION and a FACT to assume, or give --for GOAL")
    if arguments.top < 1:
        raise UsageError(f"--top takes a positive number, not {arguments.top}")
    write_output("".join(f"{line}\n" for line in (_rank if arguments.goal else _assume)(arguments)))
    return 0


def _assume(arguments: Namespace) -> list[str]:
    shown = selection.shown_attributes(arguments.attribute)
    solution, facts = selection.named_facts(arguments)
    collect_facts(solution, shown)  # only what was asked for is reported
    lines = []
    for attribute, position, part in facts:
        _, colon, part_name = arguments.fact.partition(":")
        claim = f"{attribute.name}{colon}{part_name} for {full_name(position)}"
        wanted = attribute.lattice.best if part is None else part
        if at_least(attribute.lattice, solution.get(attribute, position), wanted):
            lines.append(f"{claim} holds already")
            continue
        changes = [c for c in solution.what_if(attribute, position, part) if c.attribute in shown]
        lines.append(f"with {claim}, {counted(len(changes), 'other fact')} would change")
        lines += sorted(map(_change_line, changes))
    return lines


def _change_line(change: Change) -> str:
    attribute, position, old, new = change
    line = f"  {full_name(position)}: {attribute.name}"
    if attribute.lattice is not FLAG:
        new, old = (readable(describe_value(attribute.lattice, each)) for each in (new, old))
        line += f" {new} in place of {old}"
    return line


def _rank(arguments: Namespace) -> list[str]:
    goal = _the_goal(arguments.goal)
    solution = selection.start_solution(arguments, explain=True)
    facts = collect_facts(solution, [goal], everything=True)
    lacking = sum(fact.value != goal.lattice.best for fact in facts)
    lines = [f"{goal.name} holds at {len(facts) - lacking} of {counted(len(facts), 'position')}"]
    found = _suggestions(solution, goal, arguments.top)
    return lines + (found or ["no one assumption adds to that"] * bool(lacking))


def _suggestions(solution: Solution, goal: Attribute[Any, Any], most: int) -> list[str]:
    lines = []
    for attribute, position, gains in solution.suggest(goal)[:most]:
        lines.append(f"+{len(gains)} with {attribute.name} for {full_name(position)}")
        lines += [f"     {name}" for name in sorted(map(full_name, gains))[:_MOST_NAMED]]
        if len(gains) > _MOST_NAMED:
            lines.append(f"     and {len(gains) - _MOST_NAMED} more")
    return lines


def _the_goal(name: str) -> Attribute[Any, Any]:
    goal, *others = found = selection.chosen_attributes([name])
    if others:
        raise UsageError(f"--for takes one attribute: {' or '.join(each.name for each in found)}")
    if goal.positions is None:
        raise UsageError(f"'{goal.name}' lists no positions, so it cannot be a goal")
    return goal
