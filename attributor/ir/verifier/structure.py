"""Checks that a module has the shape that analyses rely on.

This is a subset of LLVM's rules: it may accept what LLVM rejects, never the reverse.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from attributor._arguments import expect
from attributor.graphs import components
from attributor.ir.cfg.dominators import DominatorTree
from attributor.ir.model.attributes import AttributeSet
from attributor.ir.model.calls import Call, Invoke
from attributor.ir.model.constants import (
    BlockAddress,
    CompositeConstant,
    Constant,
    ConstantExpr,
    leaves,
)
from attributor.ir.model.control import LandingPad, Resume
from attributor.ir.model.function import Argument, Block, Function
from attributor.ir.model.globals import GlobalAlias, GlobalIFunc, GlobalValue, GlobalVariable
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.module import Module
from attributor.ir.model.operations import Phi
from attributor.ir.model.types import (
    LABEL,
    METADATA,
    TOKEN,
    VOID,
    ArrayType,
    FunctionType,
    PointerType,
    Type,
)
from attributor.ir.model.values import Value
from attributor.ir.verifier.flow import (
    EXCEPTION_HANDLING,
    check_exception_handling,
    check_guaranteed_tail_call,
    check_phi,
)
from attributor.ir.verifier.types import RULES, Fault, TypeRules, check_alignment, mismatch

_POINTER_ATTRIBUTES = frozenset({
    "byref", "byval", "captures", "dereferenceable", "dereferenceable_or_null", "inalloca",
    "noalias", "nonnull", "readnone", "readonly", "sret", "writeonly",
})  # fmt: skip
_INTERPOSABLE = frozenset({"weak", "linkonce"})


def verify(module: Module, *, lazily: bool = False) -> None:
    """Parse whatever is still unread, and raise `IRError` at the first fault.

    With `lazily`, nothing more is parsed. Each unread body is checked when it is first read.
    """
    expect(module, Module, "the module", "; parse_module and read_module make one")
    verifier = _ModuleVerifier(module)
    if lazily:
        module._reader.after_body = verify_function
    else:
        module.load()
    verifier.usable.update(module.symbols)
    for symbol in module.symbols:
        verifier.check_symbol(symbol)


def verify_function(function: Function) -> None:
    """Like `verify`, for one function and the constants that it uses."""
    expect(function, Function, "the function")
    function._read_body()
    _ModuleVerifier(function.module).check_symbol(function)


class _ModuleVerifier:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.types = TypeRules(module.data_layout)
        # What may be an operand without another look: constants already checked, and while in a
        # body, the local values known to be available. One lookup settles most operands.
        self.usable: set[Value] = set()

    def check_symbol(self, symbol: GlobalValue) -> None:
        try:
            _check_linkage(symbol)
            check_alignment(symbol._align)
            for value in symbol.operands:
                self.check_constant(value)
            if isinstance(symbol, Function):
                _check_signature(symbol)
                if not (symbol.is_declaration or symbol._unread):
                    _BodyVerifier(self, symbol).check()
            elif isinstance(symbol, GlobalVariable):
                self._check_variable(symbol)
            elif isinstance(symbol, GlobalAlias):
                self._check_alias(symbol)
            elif isinstance(symbol, GlobalIFunc):
                _check_ifunc(symbol)
        except Fault as fault:
            raise self.module.error(str(fault), at=symbol) from None

    def check_constant(self, root: Value) -> None:
        usable = self.usable
        pending = [root]
        while pending:
            value = pending.pop()
            if value in usable:
                continue
            usable.add(value)
            if isinstance(value, GlobalValue):
                if value.module is not self.module or not value.is_attached:
                    raise Fault(f"@{value.name} is not in this module")
            elif isinstance(value, BlockAddress):
                pending.append(value.function)
                if not value.block.is_attached or value.block is value.function.entry:
                    raise Fault("'blockaddress' needs a block of its function other than the entry")
            elif isinstance(value, CompositeConstant):
                self.types.constant(value)
                for part in value.operands:
                    if not isinstance(part, Constant):
                        raise Fault(f"a constant cannot contain {part.reference}")
                pending += value.operands

    def _check_variable(self, variable: GlobalVariable) -> None:
        type, initializer = variable.value_type, variable.initializer
        if type in (VOID, LABEL, METADATA, TOKEN) or isinstance(type, FunctionType):
            raise Fault(f"a global variable cannot have the type {type}")
        if self.types.is_scalable(type):
            raise Fault("a global variable cannot contain a scalable vector")
        if variable.linkage == "appending" and not isinstance(type, ArrayType):
            raise mismatch("a variable with appending linkage", "an array", type)
        if initializer is not None:
            if initializer.type is not type:
                raise mismatch("the initializer", type, initializer.type)
            self.types.require_sized(type, "a global variable with an initializer")

    def _check_alias(self, alias: GlobalAlias) -> None:
        if alias.aliasee.type is not alias.type:
            raise mismatch("the aliasee", alias.type, alias.aliasee.type)
        if not isinstance(alias.aliasee, GlobalValue | ConstantExpr):
            raise Fault("an alias must stand for a global or a constant expression")
        if alias in self._cyclic_aliases:
            raise Fault(f"the aliases form a cycle through {alias.reference}")
        for target in leaves(alias.aliasee):
            if not isinstance(target, GlobalValue):
                continue
            if target.is_declaration or target.linkage == "available_externally" != alias.linkage:
                raise Fault(f"an alias needs a definition, and {target.reference} is none")
            if isinstance(target, GlobalAlias) and target.linkage in _INTERPOSABLE:
                raise Fault(f"an alias cannot stand for the interposable alias {target.reference}")

    @cached_property
    def _cyclic_aliases(self) -> set[GlobalAlias]:
        def targets(alias: GlobalAlias) -> list[GlobalAlias]:
            return [each for each in leaves(alias.aliasee) if isinstance(each, GlobalAlias)]

        groups = components(self.module.aliases, targets)
        return {a for group in groups for a in group if len(group) > 1 or a in targets(a)}


def _check_linkage(symbol: GlobalValue) -> None:
    linkage = symbol.linkage
    if symbol.is_declaration:
        if linkage not in ("external", "extern_weak"):
            raise Fault(f"a declaration cannot have {linkage} linkage")
        if symbol.comdat is not None:
            raise Fault("a declaration cannot be in a comdat")
    elif linkage == "extern_weak":
        raise Fault("a definition cannot have extern_weak linkage")
    elif linkage in ("common", "appending") and not isinstance(symbol, GlobalVariable):
        raise Fault(f"only a variable can have {linkage} linkage")


def _check_ifunc(ifunc: GlobalIFunc) -> None:
    for resolver in leaves(ifunc.resolver):
        if isinstance(resolver, GlobalAlias):
            return
        if isinstance(resolver, Function) and not resolver.is_declaration:
            if not isinstance(resolver.return_type, PointerType):
                raise mismatch("the result of a resolver", "a pointer", resolver.return_type)
            return
    raise Fault("the resolver of an ifunc must be a function with a body")


def _check_signature(function: Function) -> None:
    if function.is_intrinsic:
        if not function.is_declaration:
            raise Fault("an intrinsic cannot have a body")
        return  # LLVM ignores the attributes that are written on one
    for type in function.function_type.contained:
        if type is TOKEN or type is METADATA:
            raise Fault(f"only an intrinsic can take or return {type}")
    if function._result_attributes._values:
        _check_attributes(function._result_attributes, function.return_type)
    for argument in function.arguments:
        if argument._attributes._values:
            _check_attributes(argument._attributes, argument.type)


def _check_attributes(attributes: AttributeSet, type: Type) -> None:
    if not isinstance(type.scalar, PointerType):
        for name in attributes:
            if name in _POINTER_ATTRIBUTES:
                raise mismatch(f"a value with '{name}'", "a pointer", type)


class _BodyVerifier:
    def __init__(self, outer: _ModuleVerifier, function: Function) -> None:
        self._outer = outer
        self._function = function
        self._predecessors: dict[Block, list[Block]] = {block: [] for block in function.blocks}
        self._normal_only: dict[Invoke, bool] = {}
        self._exception_type: Type | None = None

    def check(self) -> None:
        function, usable = self._function, self._outer.usable
        blocks = function.blocks
        entry = blocks[0]
        self._find_edges()
        everywhere = function.arguments + blocks
        usable.update(everywhere)
        self._check_block(entry)
        if len(blocks) > 1:
            usable.discard(entry.terminator)  # an invoke's result is not available on both edges
            for block in blocks[1:]:
                self._check_block(block)
                usable.difference_update(block.instructions)
        usable.difference_update(everywhere, entry.instructions)

    def _find_edges(self) -> None:
        function, predecessors = self._function, self._predecessors
        entry = function.entry
        for block in predecessors:
            terminator = block.terminator
            for successor in terminator.successors:
                if successor not in predecessors:
                    cause = f"'{terminator.opcode}' leads to no block of this function"
                    raise function.module.error(cause, at=terminator)
                if successor is entry:
                    cause = "nothing may branch to the entry block"
                    raise function.module.error(cause, at=terminator)
                predecessors[successor].append(block)

    def _check_block(self, block: Block) -> None:
        usable, types = self._outer.usable, self._outer.types
        instructions, predecessors = block.instructions, self._predecessors[block]
        last = instructions[-1]
        try:
            for instruction in instructions:
                kind = type(instruction)
                if rule := RULES.get(kind):
                    rule(types, instruction)
                if isinstance(instruction, Phi):
                    self._check_phi(instruction, predecessors)
                elif not usable.issuperset(instruction.operands):
                    self._check_operands(instruction)
                usable.add(instruction)
                if isinstance(instruction, Call) and instruction._tail == "musttail":
                    check_guaranteed_tail_call(instruction)
                if kind in EXCEPTION_HANDLING:
                    check_exception_handling(instruction, predecessors)
                    self._check_exception_type(instruction)
                if instruction.is_terminator and instruction is not last:
                    raise Fault(f"'{instruction.opcode}' must be the last instruction of its block")
        except Fault as fault:
            raise self._function.module.error(str(fault), at=instruction) from None

    def _check_operands(self, user: Instruction) -> None:
        usable, block = self._outer.usable, user.block
        for value in user.operands:
            if value in usable:
                continue
            if value._uses is None and not value._is_composite:  # a number or the like
                usable.add(value)
                continue
            if not self._needs_dominance(value):
                continue
            assert isinstance(value, Instruction)
            if value.block is block:  # and not yet passed, or it would be usable
                if self._tree.is_reachable(block):
                    raise Fault(f"{value.reference} is used before it is defined")
            else:
                self._require_available(value, block)

    def _check_phi(self, phi: Phi, predecessors: Sequence[Block]) -> None:
        check_phi(phi, predecessors)
        # An incoming value is used at the end of the block that it comes from.
        for value, source in zip(phi.operands, phi.incoming_blocks, strict=True):
            if not self._needs_dominance(value):
                continue
            assert isinstance(value, Instruction)
            if value.block is not source or (
                isinstance(value, Invoke) and value.normal is not phi.block
            ):
                self._require_available(value, source)

    def _needs_dominance(self, value: Value) -> bool:
        """Check that an operand exists here, and say whether it is an instruction."""
        if isinstance(value, Instruction):
            if not value.is_attached or value.block.function is not self._function:
                raise Fault(f"an operand is a '{value.opcode}' that is not in this function")
            return True
        if value not in self._outer.usable:
            if isinstance(value, Argument | Block):
                raise Fault(f"the operand {value.reference} is not in this function")
            if isinstance(value, Constant):
                self._outer.check_constant(value)
        return False

    def _require_available(self, value: Instruction, block: Block) -> None:
        tree = self._tree
        if not tree.dominates(value.block, block):
            raise Fault(f"{value.reference} is not defined on every path to this use")
        if isinstance(value, Invoke) and tree.is_reachable(block):
            if value not in self._normal_only:
                self._normal_only[value] = all(
                    source is value.block or tree.dominates(value.normal, source)
                    for source in self._predecessors[value.normal]
                )
            if not (self._normal_only[value] and tree.dominates(value.normal, block)):
                raise Fault(f"{value.reference} is defined only where the invoke returns normally")

    @cached_property
    def _tree(self) -> DominatorTree:
        """Built on demand: many functions use no value outside its block or the entry's."""
        return DominatorTree(self._function)

    def _check_exception_type(self, instruction: Instruction) -> None:
        if isinstance(instruction, LandingPad | Resume):
            type = instruction.value.type if isinstance(instruction, Resume) else instruction.type
            self._exception_type = self._exception_type or type
            if type is not self._exception_type:
                raise mismatch("every exception in this function", self._exception_type, type)
