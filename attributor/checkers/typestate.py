"""`Typestate`: objects that calls take from one state to another, and the steps that are wrong."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from attrs import frozen

from attributor import ir
from attributor.attributes import dominators
from attributor.checkers.bystanders import Bystanders
from attributor.checkers.objects import Tracked
from attributor.checkers.tables import NO_ENTRIES, Entries, Table, names_in, operand_of
from attributor.dataflow import Finding, Report, Then
from attributor.dataflow.llvm import (
    RESULT,
    WHOLE,
    FactAnalysis,
    Numbers,
    Path,
    Paths,
    Span,
    in_large_cycles,
    known_calls,
    library_name,
    starts_thread,
    users_of,
)
from attributor.engine import EMPTY, Attribute, CappedSet, Ordered, Query
from attributor.errors import AttributorError
from attributor.portable import Edge

USED = "used"
"""In place of a new state: the object is read, written, or passed to a declared function."""
LOST = "lost"
"""In place of a new state: its function returns, and nothing holds the object any more."""

_ITSELF = Span(0, 1)
_SAME_POINTER = ("icmp", "sub", "and", "urem")  # what may be done to an address without hiding it

Result = Tracked | Report | Then


@frozen
class Becomes:
    """A call puts the object at an operand, or its `RESULT`, into a state.

    It does so if it returns one of `returns`. If it returns one of `fails`, nothing happens.
    With `is_indirect` the operand points to where the call stores a pointer to the object.
    `wraps` is an operand that names the same object from then on, as that of `fdopen` does.
    """

    state: str
    operand: int = 0
    returns: Numbers | None = None
    fails: Numbers | None = None
    is_indirect: bool = False
    wraps: int | None = None

    @property
    def is_about_an_operand(self) -> bool:
        """Whether the object is there before the call."""
        return self.operand is not RESULT and not self.is_indirect


class Typestate(FactAnalysis[Tracked]):
    """Follows each object from a call that puts it into some state. `extended` adds to the tables.

    calls          what each function does, by its name.
    errors         the report for each wrong (state, new state), which may be `USED` or `LOST`.
    is_embedded    whether an object is the bytes at its pointer, not the whole block around them.
    is_per_thread  whether a state is one thread's own, so that a new thread does not share it.
    initial        the state of such an object in a global when an entry point starts.
    borrowers      the declared functions that keep no pointer. Any other may keep an object.
    opaque         the functions that `calls` describes even if the module defines them.
    """

    def __init__(
        self,
        name: str,
        rules: Mapping[str, str],
        *,
        calls: Entries[Becomes],
        errors: Mapping[tuple[str, str], Report],
        is_embedded: bool = False,
        is_per_thread: bool = False,
        initial: str | None = None,
        borrowers: Iterable[str] = (),
        opaque: Iterable[str] = (),
    ) -> None:
        super().__init__(name, rules)
        if unknown := [each.rule for each in errors.values() if each.rule not in rules]:
            raise AttributorError(
                f"'{name}' has an error of the rule '{unknown[0]}', but no such rule"
            )
        self.calls, self.errors = Table(Becomes, calls), dict(errors)
        self.is_embedded, self.is_per_thread, self.initial = is_embedded, is_per_thread, initial
        self.borrowers, self.opaque = frozenset(borrowers), frozenset(opaque)
        self._bystanders = Bystanders(self)
        self._globals: Attribute[ir.Module, frozenset[Path] | None] = Attribute(
            f"{name}_globals", CappedSet(), self._in_globals
        )

    def extended(
        self, *, calls: Entries[Becomes] = NO_ENTRIES, borrowers: Iterable[str] = ()
    ) -> Typestate:
        """This checker with more entries. The functions in `calls` are opaque."""
        return Typestate(
            self.name,
            self.rules,
            calls=self.calls.plus(calls),
            errors=self.errors,
            is_embedded=self.is_embedded,
            is_per_thread=self.is_per_thread,
            initial=self.initial,
            borrowers=self.borrowers.union(borrowers),
            opaque=self.opaque | names_in(calls),
        )

    def follows(self, q: Query, callee: ir.Function) -> bool:
        return super().follows(q, callee) and callee.name not in self.opaque

    def callees(self, q: Query, call: ir.Call) -> Sequence[ir.Function]:
        found = super().callees(q, call)
        if self.is_per_thread and starts_thread(call):
            return [each for each in found if each is call.callee]
        return found

    def touches(self, q: Query, function: ir.Function, fact: Tracked) -> Iterable[ir.Instruction]:
        roots = {each.root for each in fact.paths}
        return chain.from_iterable(map(_paths(q, function).touching, roots))

    def start(self, q: Query, function: ir.Function) -> Iterator[Then]:
        if self.initial is None:
            return
        for path in q.require(self._globals, q.program.module) or ():
            assert isinstance(path.root, ir.GlobalVariable)
            if function in (q.require(users_of, path.root) or ()) and not self.callers(q, function):
                note = f"{path.root.name} is {self.initial} at this entry point"
                yield Then(Tracked(self.initial, Ordered([path])), note)

    def seeds(
        self, q: Query, instruction: ir.Instruction, callee: ir.Function | None
    ) -> Iterator[Then]:
        for event in self.calls[callee]:
            paths = _paths(q, instruction.function)
            handle = self._subject(paths, instruction, event)
            if handle and event.state != USED:
                owner = instruction if self._is_safe(event.state) else None
                inner = None if event.wraps is None else operand_of(instruction, event.wraps)
                handles = filter(None, [handle, self._handle(paths, inner)])
                names = paths.aliases(handles, instruction)
                made = Tracked(event.state, EMPTY, owner).arisen(paths, names)
                yield Then(made, self._note(event, callee), event.returns)

    def flow(
        self, q: Query, instruction: ir.Instruction, callee: ir.Function | None, fact: Tracked
    ) -> Iterator[Result]:
        paths = _paths(q, instruction.function)
        events = [each for each in self.calls[callee] if each.is_about_an_operand]
        for event in events:
            handle = self._subject(paths, instruction, event)
            if handle is None:  # it may be this object, at a variable index
                fact = fact.handed_over(paths, instruction)
            elif handle in fact.paths:
                yield from self._event(paths, instruction, callee, event, fact)
                return
        if self._is_used(paths, instruction, fact):
            fact = yield from self._used(fact)
        for event in events:
            fact = self._without_container(paths, instruction, event, fact)
        if self.hides_operands(instruction, callee):
            fact = fact.handed_over(paths, instruction)
        yield from _if_of_interest(fact.after(paths, instruction))

    def branch(self, q: Query, edge: Edge, fact: Tracked) -> Iterator[Result]:
        paths = _paths(q, edge.source.function)
        if any(each.spans and paths.rules_out(edge, each.root) for each in fact.paths):
            return
        fact = fact.along(paths, edge)
        if not fact.paths and _is_past(q, edge, fact.owner):
            if (fact.state, LOST) in self.errors:
                yield self.errors[fact.state, LOST]._replace(subject=fact.owner)
        elif edge.target is not None or fact.is_borrowed:
            yield from _if_of_interest(fact)
        elif fact.paths:
            yield fact._replace(owner=fact.owner and "the caller")

    def enter(self, q: Query, call: ir.Call, callee: ir.Function, fact: Tracked) -> list[Tracked]:
        inner = fact.into(_paths(q, call.function), call, callee)
        if inner and inner.owner and inner.paths:
            if all(self._bystanders.ignores(q, callee, each) for each in inner.paths):
                return []
        return [_within_reach(q, callee, inner)] if inner else []

    def leave(
        self, q: Query, call: ir.Call, callee: ir.Function, before: Tracked | None, fact: Tracked
    ) -> Iterable[Tracked]:
        inner = fact if before else _within_reach(q, callee, fact)
        if starts_thread(call):
            if fact.owner:
                return []
            inner = inner._replace(is_reported=True)  # a use here may come before the thread's step
        return _if_of_interest(inner.out_of(_paths(q, call.function), call, callee, before))

    def check(self, q: Query, function: ir.Function) -> Iterable[Finding]:
        """One finding for each cause, though a dangling pointer may be used in many places.

        The same two steps are told once, whatever calls lead to them. Each lost object counts.
        """
        by_cause: dict[tuple[str, tuple[object, ...]], Finding] = {}
        for finding in super().check(q, function):
            by_cause.setdefault((finding.message, _cause(finding)), finding)
        losses = {report.message for (_, new), report in self.errors.items() if new == LOST}
        found: dict[object, Finding] = {}
        for (message, cause), finding in by_cause.items():
            found.setdefault(
                (message, finding.at, cause if message in losses else cause[-1:]), finding
            )
        return found.values()

    def _note(self, event: Becomes, callee: ir.Function | None) -> str:
        return f"it is {event.state} by {callee and self.name_of(callee)}"

    def _is_safe(self, state: str) -> bool:
        """Whether no step from a state is wrong, so that it matters only if the object is lost."""
        return all(old != state or new == LOST for old, new in self.errors)

    def _handle(self, paths: Paths, value: ir.Value | None) -> Path | None:
        """The path to the object that a pointer, or a number such as a descriptor, stands for."""
        if value is None or not isinstance(value.type, ir.PointerType):
            return paths.behind(value) if value else None
        return paths.behind(value, _ITSELF if self.is_embedded else WHOLE)

    def _subject(self, paths: Paths, call: ir.Instruction, event: Becomes) -> Path | None:
        value = operand_of(call, event.operand)
        if value and event.is_indirect:
            return paths.behind(value, Span(0, paths.pointer_size), WHOLE)
        return self._handle(paths, value)

    def _event(
        self,
        paths: Paths,
        call: ir.Instruction,
        callee: ir.Function | None,
        event: Becomes,
        fact: Tracked,
    ) -> Iterator[Result]:
        error = self.errors.get((fact.state, event.state))
        if event.state == USED or (error and event.fails):
            fact = yield from self._used(fact)
            yield Then(fact, None, event.fails)
        elif error:
            yield error
        else:
            owner = fact.owner if self._is_safe(event.state) else None
            changed = fact._replace(state=event.state, owner=owner, is_reported=False)
            yield Then(changed, self._note(event, callee), event.returns)
            if event.fails and paths.is_examined(call):
                yield Then(fact, f"{library_name(callee)} fails", event.fails)

    def _used(self, fact: Tracked) -> Generator[Report, None, Tracked]:
        """Report the first wrong use on a path, and return the fact after it."""
        if (fact.state, USED) not in self.errors or fact.is_reported:
            return fact
        yield self.errors[fact.state, USED]
        return fact._replace(is_reported=True)

    def _is_used(self, paths: Paths, instruction: ir.Instruction, fact: Tracked) -> bool:
        if (fact.state, USED) not in self.errors:
            return False
        given = instruction.arguments if isinstance(instruction, ir.Call) else ()
        pointers = [each for each in given if isinstance(each.type, ir.PointerType)]
        if isinstance(instruction, ir.MemoryAccess):
            pointers.append(instruction.pointer)
        return any(self._handle(paths, each) in fact.paths for each in pointers)

    def _without_container(
        self, paths: Paths, call: ir.Instruction, event: Becomes, fact: Tracked
    ) -> Tracked:
        """An object that must no longer be used holds no other. `realloc` moves what it holds."""
        container = self._subject(paths, call, event)
        if not (container and container.spans and (event.state, USED) in self.errors):
            return fact
        left = paths.overwritten(fact.paths, container, call)
        return fact.overwritten(left, bool(event.fails) and len(left) < len(fact.paths))

    def hides_operands(self, instruction: ir.Instruction, callee: ir.Function | None) -> bool:
        """Whether an instruction may keep or change what its operands lead to, out of sight."""
        if isinstance(instruction, ir.Call):
            is_described = any(not each.is_indirect for each in self.calls[callee])
            is_known = is_described or library_name(callee) in self.borrowers
            return not (is_known or (callee and callee.is_intrinsic))
        if instruction.opcode == "ptrtoint":
            opcodes = {getattr(use.user, "opcode", "") for use in instruction.uses}
            return not opcodes.issubset(_SAME_POINTER)
        return isinstance(instruction, ir.AtomicRMW | ir.CmpXchg | ir.InsertElement)

    def _in_globals(self, q: Query, module: ir.Module) -> frozenset[Path] | None:
        """The objects in globals that are given to the machine's calls, by wrappers too."""
        pending: list[tuple[ir.Call, int, tuple[Span, ...]]] = [
            (call, event.operand, (_ITSELF,))
            for function in module.functions
            for event in self.calls[function]
            for call in q.require(known_calls, function) or ()
        ]
        found: dict[Path, None] = {}
        for call, operand, spans in pending:
            value = operand_of(call, operand)
            path = value and _paths(q, call.function).behind(value, *spans)
            if path and path not in found and len(found) < self.max_facts**2:
                found[path] = None
                if isinstance(path.root, ir.Argument):
                    callers = self.callers(q, call.function)
                    pending += [(each, path.root.index, path.spans) for each in callers]
        return Ordered(each for each in found if isinstance(each.root, ir.GlobalVariable))


def _paths(q: Query, function: ir.Function) -> Paths:
    return Paths(q, function, is_exact=True)


def _is_past(q: Query, edge: Edge, call: object) -> bool:
    """Whether an edge returns, or starts the next turn of a loop around a call.

    An object is not lost before that, as the program may be about to end.
    """
    if not isinstance(call, ir.Instruction):
        return False
    if edge.target is None:
        return not edge.is_exceptional
    tree, head = dominators(q, call.function), edge.target.block
    return tree.dominates(head, edge.source.block) and tree.dominates(head, call.block)


def _cause(finding: Finding) -> tuple[object, ...]:
    """The last change of state on the path, with the calls that it is within."""
    calls: list[object] = []
    cause: tuple[object, ...] = ()
    for at, _, kind in finding.path[:-1]:
        if kind == "event":
            cause = (*calls, at)
        calls = [*calls, at] if kind == "call" else calls[:-1] if kind == "return" else calls
    return cause


def _within_reach(q: Query, function: ir.Function, fact: Tracked) -> Tracked:
    """No path through memory crosses a call in a large recursion: it would reach everything."""
    if function not in (q.require(in_large_cycles, q.program.module) or ()):
        return fact
    near = [each for each in fact.paths if len(each.spans) <= 1]
    return fact.named(near, len(near) < len(fact.paths))


def _if_of_interest(fact: Tracked) -> list[Tracked]:
    return [fact] if fact.paths or fact.owner or fact.is_borrowed else []
