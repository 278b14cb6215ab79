"""Which writes a read of memory depends on.

A read depends on every write of the same bytes, wherever that is. They meet in one `Region`, so the
graph stays linear. A load that names a slot or a global does better: it follows the paths of its
function back to the stores that are not overwritten.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, cached_property

from attrs import frozen

from attributor import attributes, ir
from attributor.attributes import UNKNOWN, CallArgument, Offsets, Privacy, Result
from attributor.engine import Query
from attributor.graphs import closure

from .dependences import Dependence, Way, bodies_of, is_code, is_pointer, passed_by

_ANYWHERE = Offsets((0,), 1)
_ALL_BYTES = 1 << 62


@frozen(cache_hash=True)
class Region:
    """Some bytes of an object. As a node it stands for all writes of exactly these."""

    object: Hashable
    offsets: Offsets = _ANYWHERE
    size: int = _ALL_BYTES

    def overlaps(self, other: Region) -> bool:
        return self.object == other.object and attributes.offsets_overlap(
            self.offsets, self.size, other.offsets, other.size
        )


@frozen
class Contents:
    """What a region holds at the end of a block; with no block, at any time."""

    region: Region
    block: ir.Block | None = None


_UNKNOWN = Region(UNKNOWN)
_ESCAPED = Region("any object that has escaped")


class MemoryDependences:
    def __init__(self, q: Query) -> None:
        self._q = q
        self._writes: dict[ir.Instruction, Sequence[Region]] = {}
        self._writers: defaultdict[Region, list[Hashable]] = defaultdict(list)
        self._regions: defaultdict[Hashable, list[Region]] = defaultdict(list)
        self._unexplained: list[Contents] = []
        self._met: set[Contents] = set()
        self._sources = cache(_predecessors)
        self._has_escaped = cache(self._find_if_escaped)

    def __iter__(self) -> Iterator[Dependence]:
        program = self._q.program
        code = [e for f in program.definitions for e in f.instructions() if is_code(e)]
        for variable in program.module.variables:
            self._writers[Region(variable)].append(variable)
        for instruction in code:
            self._note_writes(instruction)
        for region, writers in self._writers.items():
            self._regions[region.object].append(region)
            yield from (Dependence(region, each, Way.ANY_CALL) for each in writers)
            if self._has_escaped(region.object):
                yield Dependence(_ESCAPED, region, Way.ANY_CALL)
        for instruction in code:
            yield from self._of_reads(instruction)
        for contents in self._unexplained:  # it grows on the way
            if contents.block:
                yield from self._reaching(contents, contents.region, contents.block.terminator)
            else:
                yield from self._at_any_time(contents)

    # What an instruction touches

    def _note_writes(self, instruction: ir.Instruction) -> None:
        written = self._writes[instruction] = self._touched(instruction, ir.WRITE)
        if isinstance(instruction, ir.Call):
            written += [r for each in passed_by(instruction) for r in self._through(each, ir.WRITE)]
            written += self._copied_to(instruction)
            self._note_passed_in_memory(instruction)
        for region in written:
            self._writers[region].append(instruction)

    def _copied_to(self, call: ir.Call) -> list[Region]:
        """The block that a call such as `strdup` allocates, and may fill with what it reads."""
        allocates = is_pointer(call) and call in attributes.targets_of(self._q, call)
        copies = allocates and any(self._through(each, ir.READ) for each in passed_by(call))
        return [Region(call)] if copies else []

    def _note_passed_in_memory(self, call: ir.Call) -> None:
        for callee in bodies_of(self._q, call):
            for passed in passed_by(call):
                if passed.index >= len(callee.arguments):
                    self._writers[Region(attributes.VariadicArguments(callee))].append(passed)
                elif callee.arguments[passed.index].has("byval"):
                    self._writers[Region(callee.arguments[passed.index])].append(passed)

    def _touched(self, instruction: ir.Instruction, access: int) -> list[Region]:
        if isinstance(instruction, ir.MemoryAccess):
            if isinstance(instruction, ir.Store if access == ir.READ else ir.Load):
                return []
            size = self._q.program.data_layout.store_size(attributes.accessed_type(instruction))
            return self._behind(instruction.pointer, size)
        if isinstance(instruction, ir.VAArg):
            return [_UNKNOWN, Region(attributes.VariadicArguments(instruction.function))]
        if not isinstance(instruction, ir.Call) or attributes.intrinsic(instruction):
            return []
        effects = self._effects(instruction)
        found = [_UNKNOWN] if effects.access("other") & access else []
        if found or effects.access("argmem") & access:
            loaded = attributes.indirect_targets(self._q, instruction, access)
            found += [Region(o) for o in loaded if access == ir.READ or not _is_constant(o)]
        return found

    def _through(self, passed: CallArgument, access: int) -> list[Region]:
        """What a call touches behind an operand, other than in a body that it enters."""
        if not is_pointer(passed.value):
            return []
        if access != ir.READ or "byval" not in passed.call.argument_attributes[passed.index]:
            effects = self._effects(passed.call)
            if not (effects.access("argmem") | effects.access("other")) & access:
                return []
            excluded = attributes.writeonly if access == ir.READ else attributes.readonly
            if self._q.get(excluded, passed):
                return []
        behind = self._behind(passed.value, None)
        return [each for each in behind if access == ir.READ or not _is_constant(each.object)]

    def _effects(self, call: ir.Call) -> ir.MemoryEffects:
        is_unknown = self._q.program.callees(self._q, call).runs_unknown_code
        return self._q.get(attributes.memory, call) if is_unknown else ir.MemoryEffects.NONE

    def _behind(self, pointer: ir.Value, size: int | None) -> list[Region]:
        return [
            Region(found) if found is UNKNOWN or size is None else Region(found, offsets, size)
            for found, offsets in attributes.targets_of(self._q, pointer).items()
        ]

    def _find_if_escaped(self, found: Hashable) -> bool:
        if found is UNKNOWN or _is_constant(found):
            return False
        return self._q.get(attributes.privacy, found) is not Privacy.PRIVATE

    # What a read depends on

    def _of_reads(self, reader: ir.Instruction) -> Iterator[Dependence]:
        regions = self._touched(reader, ir.READ)
        if isinstance(reader, ir.Load) and self._is_named(reader.pointer) and len(regions) == 1:
            yield from self._reaching(reader, regions[0], reader)
            return
        yield from (self._on(reader, Contents(each), Way.ANY_CALL) for each in regions)
        for passed in passed_by(reader) if isinstance(reader, ir.Call) else ():
            read = self._through(passed, ir.READ)
            yield from (self._on(passed, Contents(each), Way.ANY_CALL) for each in read)

    def _is_named(self, pointer: ir.Value) -> bool:
        address = attributes.address_of(self._q, pointer)
        is_object = isinstance(address.base, ir.Alloca | ir.GlobalVariable)
        return is_object and address.constant is not None

    def _on(self, effect: Hashable, contents: Contents, way: Way = Way.SAME_CALL) -> Dependence:
        if contents not in self._met:
            self._met.add(contents)
            self._unexplained.append(contents)
        return Dependence(effect, contents, way)

    def _at_any_time(self, contents: Contents) -> Iterator[Dependence]:
        region = contents.region
        if region != _UNKNOWN:
            for written in filter(region.overlaps, self._regions[region.object]):
                yield Dependence(contents, written)
            for inner in self._wrapped_sites(region.object):
                yield self._on(contents, Contents(Region(inner, region.offsets, region.size)))
        else:
            yield Dependence(contents, _ESCAPED, kind="unknown")
        if region == _UNKNOWN or self._has_escaped(region.object):
            yield Dependence(contents, _UNKNOWN, kind="unknown")

    def _wrapped_sites(self, found: Hashable) -> Iterator[ir.Call]:
        """The names that a block had in the function that allocated it for a call."""
        for callee in bodies_of(self._q, found) if isinstance(found, ir.Call) else ():
            for site in self._q.get(attributes.points_to, Result(callee)) or ():
                if isinstance(site, ir.Call) and site.function is callee:
                    yield site

    def _reaching(
        self, effect: Hashable, region: Region, last: ir.Instruction
    ) -> Iterator[Dependence]:
        """What a region holds after an instruction, from the writes on the way there."""
        found, function = region.object, last.function
        is_promoted = found in attributes.ssa_form(self._q, function).slots
        each: ir.Instruction | None = last
        while each is not None:
            written = self._writes.get(each, ())
            if each is found:
                return
            if any(map(region.overlaps, written)):
                yield Dependence(effect, each)
                if isinstance(each, ir.Store) and written == [region]:
                    if self._is_named(each.pointer):
                        return
            if not is_promoted:
                yield from self._unseen(effect, region, each)
            each = each.previous
        sources = self._sources(function).get(last.block, ())
        yield from (self._on(effect, Contents(region, source)) for source in sources)
        if last.block is function.entry:
            yield self._on(effect, Contents(region), Way.ANY_CALL)

    def _unseen(self, effect: Hashable, region: Region, at: ir.Instruction) -> Iterator[Dependence]:
        """The writes of a region under another name, in a callee, or by another thread."""
        q, has_escaped = self._q, self._has_escaped(region.object)
        is_unknown = _UNKNOWN in self._writes.get(at, ())
        call = at if isinstance(at, ir.Call) and not attributes.intrinsic(at) else None
        sees_others = _sees_other_threads(q, at)
        if has_escaped and is_unknown and not call:
            yield Dependence(effect, at, kind="unknown")
        if not (call or sees_others):
            return
        if has_escaped and (is_unknown or sees_others or (call and bodies_of(q, call))):
            yield Dependence(effect, _UNKNOWN, Way.ANY_CALL, "unknown")
        if call and q.program.returns_twice(q, call):
            yield self._on(effect, Contents(region), Way.ANY_CALL)
        for writer in self._outside_writers(region):
            is_concurrent = sees_others and writer.function in self._run_by_unknown_code
            if is_concurrent or (call and attributes.may_run_during(q, call, writer.function)):
                yield Dependence(effect, writer, Way.ANY_CALL)

    def _outside_writers(self, region: Region) -> Iterator[ir.Instruction]:
        """Leaves out the stores that name a slot, since each other call has a slot of its own."""
        found = region.object
        for written in filter(region.overlaps, self._regions[found]):
            for writer in self._writers[written]:
                if isinstance(writer, ir.Store) and isinstance(found, ir.Alloca):
                    if attributes.address_of(self._q, writer.pointer).base is found:
                        continue
                if isinstance(writer, ir.Instruction):
                    yield writer

    @cached_property
    def _run_by_unknown_code(self) -> set[ir.Function]:
        """The functions that may run in another thread or in a signal handler."""
        q = self._q

        def called_by(function: ir.Function) -> list[ir.Function]:
            calls = (each for each in function.instructions() if isinstance(each, ir.Call))
            return [callee for call in calls for callee in bodies_of(q, call)]

        starts = [each for each in q.program.definitions if q.program.callers(q, each).is_open]
        return set(closure(starts, called_by))


def _sees_other_threads(q: Query, instruction: ir.Instruction) -> bool:
    is_atomic = isinstance(instruction, ir.MemoryAccess | ir.Fence) and instruction.ordering
    return bool(is_atomic) or not attributes.never_synchronizes(q, instruction)


def _is_constant(found: Hashable) -> bool:
    return found.is_constant if type(found) is ir.GlobalVariable else type(found) is ir.Function


def _predecessors(function: ir.Function) -> dict[ir.Block, list[ir.Block]]:
    found: defaultdict[ir.Block, list[ir.Block]] = defaultdict(list)
    for block in function.blocks:
        for successor in dict.fromkeys(block.successors):
            found[successor].append(block)
    return found
