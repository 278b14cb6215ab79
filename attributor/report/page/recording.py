"""A solve as the tables that the explorer reads."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from attributor import engine
from attributor._printable import printable
from attributor.attributes import CallArgument, function_of
from attributor.ir import Argument, Function
from attributor.report.explanation import place_of
from attributor.report.facts import WORKING_NOTES
from attributor.report.names import full_name, kind_of, local_name
from attributor.report.page.tables import NONE, Tables, key_of
from attributor.report.sources import Sources, ir_line_of

_EVENT_KINDS = {"created": 0, "fell": 1, "rose": 2, "reopened": 3, "settled": 4}
_EDGE_KINDS = {"required": 0, "optional": 1, "virtual": 2}
_INSIDE, _OTHER = 3, 4
_POSITION_KINDS = {"function": 0, "argument": 1, "result": 2, "other": _OTHER}
_WORST, _BETWEEN, _BEST = range(3)
_MOST_PARTS = 32


class Recording:
    """Everything that a solution has solved, with its reads, its events and its reasons.

    `listed` has the positions at which each attribute was asked for, rather than read by a rule.
    """

    def __init__(
        self,
        solution: engine.Solution,
        functions: Iterable[Function],
        listed: Mapping[engine.Attribute[Any, Any], Container[Any]],
        events: Iterable[engine.Event],
        sources: Sources,
        tables: Tables,
    ) -> None:
        self._solution = solution
        made = {each: solution.values(each) for each in solution.attributes}
        self._solved = {each: made[each] for each in (*listed, *made) if each in made}
        self._sources, self._tables, self._string = sources, tables, tables.string
        self._functions: dict[object, int] = {f: index for index, f in enumerate(functions)}
        self._listed = listed
        # Someone who chose only working notes wants to see them.
        self._working_notes = () if all(each in WORKING_NOTES for each in listed) else WORKING_NOTES
        self._value_numbers: dict[Hashable, int] = {}
        self._value_rows: dict[tuple[int, int], int] = {}
        self._position_numbers: dict[tuple[type, Hashable], int] = {}
        self._excerpted: set[int] = set()
        self._step_numbers: dict[Hashable, int] = {}
        self._unanswered: deque[engine.Question] = deque()
        self._kept: dict[int, object] = {}  # alive, so that an id is not used again

        changes = [event for event in events if event.kind in _EVENT_KINDS]
        # In the order of their creation, nodes lie close to those that they read.
        everything = ((each, at) for each, values in self._solved.items() for at in values)
        in_order = dict.fromkeys(chain(((e.attribute, e.position) for e in changes), everything))
        self._numbers = {fact: number for number, fact in enumerate(in_order)}
        for kind, attribute, position, value in changes:
            number = self._numbers[attribute, position]
            self._tables["events"].add(number, _EVENT_KINDS[kind], self._value(attribute, value))
        self._add_nodes()

    def number_of(self, attribute: engine.Attribute[Any, Any], position: object) -> int:
        return self._numbers[attribute, position]

    def attributes(self) -> list[dict[str, Any]]:
        return list(map(self._described, self._solved))

    def _described(self, attribute: engine.Attribute[Any, Any]) -> dict[str, Any]:
        summary = " ".join((attribute.__doc__ or "").strip().partition("\n\n")[0].split())
        return {
            "name": printable(attribute.name),
            "summary": printable(summary),
            "flag": attribute.lattice is engine.FLAG,
            "inductive": attribute.inductive,
            "working_note": attribute in self._working_notes or attribute not in self._listed,
        }

    def _add_nodes(self) -> None:
        attributes = {attribute: number for number, attribute in enumerate(self._solved)}
        for (attribute, position), number in self._numbers.items():
            value = self._solved[attribute][position]
            is_listed = int(position in self._listed.get(attribute, ()))
            row = self._value(attribute, value)
            self._tables["nodes"].add(
                attributes[attribute], self._position(position), row, is_listed
            )
            for read, how in self._solution.reads(attribute, position).items():
                self._tables["edges"].add(number, self._numbers[read], _EDGE_KINDS[how])
            for part, name in _parts_to_explain(attribute.lattice, value):
                question = self._solution.question(attribute, position, part)
                self._tables["questions"].add(number, self._step(question), self._string(name))
            while self._unanswered:
                self._add_step(self._unanswered.popleft())

    def _step(self, question: engine.Question) -> int:
        """The number of a question's step. Chains share steps, to keep the page linear in size."""
        key = (question.attribute, question.position, self._key(question.part))
        if key not in self._step_numbers:
            self._step_numbers[key] = len(self._step_numbers)
            self._unanswered.append(question)
        return self._step_numbers[key]

    def _add_step(self, question: engine.Question) -> None:
        step, following = question.answer()
        at = place_of(step, self._sources, is_first_cause=not step.holds and not following)
        number = self._tables["steps"].add(
            self._numbers[step.attribute, step.position],
            self._string(step.claim),
            self._string(step.verdict),
            int(step.holds),
            self._string(step.reason),
            NONE if at is None else self._place(at),
        )
        for each in following:
            self._tables["links"].add(number, self._step(each))

    def _place(self, at: object) -> int:
        """A position with its line of source, if the debug info names one."""
        number = self._position(at)
        if number not in self._excerpted:
            self._excerpted.add(number)
            if excerpt := self._sources.source_line(at):
                self._tables["excerpts"].add(number, *map(self._string, excerpt))
        return number

    def _position(self, position: object) -> int:
        key = (type(position), self._key(position))
        if key not in self._position_numbers:
            function = self._functions.get(function_of(position), NONE)
            kind = _OTHER if function == NONE else _POSITION_KINDS.get(kind_of(position), _INSIDE)
            self._position_numbers[key] = self._tables["positions"].add(
                self._string(full_name(position) if kind == _OTHER else local_name(position)),
                kind,
                function,
                ir_line_of(position) or 0,
                position.index if isinstance(position, CallArgument | Argument) else NONE,
            )
        return self._position_numbers[key]

    def _value(self, attribute: engine.Attribute[Any, Any], value: Any) -> int:
        # By identity: a lattice's values may have a weak hash, and a costly comparison.
        key = (attribute, id(value))
        if key not in self._value_numbers:
            self._kept[id(value)] = value
            lattice = attribute.lattice
            level = _BEST if value == lattice.best else _BETWEEN
            level = _WORST if value == lattice.worst else level
            row = (self._string(engine.describe_value(lattice, value)), level)
            if row not in self._value_rows:
                self._value_rows[row] = self._tables["values"].add(*row)
            self._value_numbers[key] = self._value_rows[row]
        return self._value_numbers[key]

    def _key(self, thing: object) -> Hashable:
        if (key := key_of(thing)) is not thing:
            self._kept[id(thing)] = thing
        return key


def _parts_to_explain(lattice: engine.Lattice[Any], value: Any) -> Iterator[tuple[Any, str | None]]:
    """What was lost and what holds, and then each lost part that has a name."""
    if value != lattice.best:
        yield None, None
    if value != lattice.worst:
        yield value, None
    if isinstance(lattice, engine.BitSet):
        for name in lattice.names(lattice.best & ~value)[:_MOST_PARTS]:
            yield lattice.part(name), name
