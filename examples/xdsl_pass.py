"""An xDSL pass on the `func` dialect, made of the rules in `attributor.portable`.

`Deduce` annotates functions and deletes the private ones that nothing uses. `TraceFrees` runs after
it, and adds a call of `@on_free` to each deallocation. Nothing calls that function before then, so
a virtual use keeps it, but only in a program that can free something.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, builtin, cf, func, memref, printf, scf
from xdsl.interpreter import Interpreter
from xdsl.interpreters import register_implementations
from xdsl.ir import ParametrizedAttribute
from xdsl.parser import Parser
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import is_side_effect_free

from attributor import portable
from attributor.engine import VirtualUse, solve
from attributor.portable import Mention, Operation

FLAGS = (portable.nounwind, portable.nosync, portable.nofree, portable.norecurse)
HARMLESS = (func.ReturnOp, cf.BranchOp, cf.ConditionalBranchOp)
HARMLESS += (memref.AllocOp, memref.AllocaOp, memref.LoadOp, memref.StoreOp)
# Their regions run in line. Another's may run on threads, as in `omp.parallel`, which synchronizes.
HARMLESS += (scf.IfOp, scf.ForOp, scf.WhileOp, scf.IndexSwitchOp, memref.AllocaScopeOp)


class FuncProgram(portable.Program):
    def __init__(self, module):
        self.named = {op.sym_name.data: op for op in module.ops if isinstance(op, func.FuncOp)}
        self.mentions = defaultdict(list)  # xDSL keeps no use lists for symbols
        for top in (module, *module.ops):
            owner = top if isinstance(top, func.FuncOp) else None
            for op in [top] if top is module else top.walk():
                for key, value in (*op.attributes.items(), *op.properties.items()):
                    is_call = isinstance(op, func.CallOp) and key == "callee"
                    for name in symbols_in([value]):
                        self.mentions[name].append(Mention(op, owner, is_call))

    def functions(self):
        return self.named.values()

    def uses(self, q, function):
        if function.sym_visibility != builtin.StringAttr("private"):
            q.give_up("it is visible outside the module")
        return self.mentions[function.sym_name.data]

    def operations(self, q, function):
        if function.is_declaration:
            q.give_up("it is only declared")
        for op in function.body.walk():
            if isinstance(op, func.CallOp):
                yield Operation(op, callees=[self.named[op.callee.string_value()]])
            elif isinstance(op, memref.DeallocOp):
                yield Operation(op, frees="it deallocates")
            elif isinstance(op, printf.PrintFormatOp):
                yield Operation(op, synchronizes="it prints")
            elif not isinstance(op, HARMLESS) and (op.regions or not is_side_effect_free(op)):
                yield Operation(op, callees=None)

    def stated(self, q, function):
        # What an earlier run wrote on a definition may be out of date.
        attributes = function.attributes if function.is_declaration else {}
        return [name for name, value in attributes.items() if value == builtin.UnitAttr()]


def symbols_in(attributes):
    for each in attributes:
        if isinstance(each, builtin.SymbolRefAttr):
            yield each.root_reference.data
        elif isinstance(each, builtin.ArrayAttr):
            yield from symbols_in(each.data)
        elif isinstance(each, builtin.DictionaryAttr):
            yield from symbols_in(each.data.values())
        elif isinstance(each, ParametrizedAttribute):
            yield from symbols_in(each.parameters)


def describe(op):
    return f"@{op.sym_name.data}" if isinstance(op, func.FuncOp) else op.name


def deduce(module, free_hook=None):
    """The solution for a module in which each deallocation may yet call the hook."""
    program = FuncProgram(module)

    def something_frees(q):
        return not all(
            q.get(portable.unused, function) or q.get(portable.nofree, function)
            for function in program.functions()
        )

    virtual_uses = []
    if hook := program.named.get(free_hook):
        virtual_uses.append(VirtualUse(hook, something_frees, "a deallocation may be traced"))
    return solve(program, [portable.unused], virtual_uses=virtual_uses, describe=describe)


@dataclass(frozen=True)
class Deduce(ModulePass):
    name = "attributor"
    free_hook: str | None = None

    def apply(self, ctx, op):
        solution = deduce(op, self.free_hook)
        # A fact is solved when it is first read, so read them all before the module changes.
        dead = [each for each, is_dead in solution.values(portable.unused).items() if is_dead]
        facts = [
            (function, flag.name, solution.get(flag, function))
            for function in solution.program.functions()
            if not function.is_declaration
            for flag in FLAGS
        ]
        for function, name, holds in facts:
            function.attributes.pop(name, None)
            if holds:
                function.attributes[name] = builtin.UnitAttr()
        for function in dead:
            Rewriter.erase_op(function)


@dataclass(frozen=True)
class TraceFrees(ModulePass):
    name = "trace-frees"
    hook: str

    def apply(self, ctx, op):
        for each in list(op.walk()):
            if isinstance(each, memref.DeallocOp):
                Rewriter.insert_op(func.CallOp(self.hook, [], []), InsertPoint.before(each))


# The second run mends the flags that the new calls made false, and sweeps up an unused hook.
PIPELINE = (Deduce(free_hook="on_free"), TraceFrees("on_free"), Deduce())

SOURCE = """
func.func private @on_free() {
  printf.print_format "freed\\n"
  func.return
}
func.func private @square(%x: i32) -> i32 {
  %r = arith.muli %x, %x : i32
  func.return %r : i32
}
func.func private @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %last = arith.cmpi sle, %n, %one : i32
  %r = scf.if %last -> (i32) {
    scf.yield %one : i32
  } else {
    %m = arith.subi %n, %one : i32
    %below = func.call @factorial(%m) : (i32) -> i32
    %product = arith.muli %n, %below : i32
    scf.yield %product : i32
  }
  func.return %r : i32
}
func.func private @through_heap(%x: i32) -> i32 {
  %zero = arith.constant 0 : index
  %box = memref.alloc() : memref<1xi32>
  memref.store %x, %box[%zero] : memref<1xi32>
  %r = memref.load %box[%zero] : memref<1xi32>
  memref.dealloc %box : memref<1xi32>
  func.return %r : i32
}
func.func private @ping() {
  func.call @pong() : () -> ()
  func.return
}
func.func private @pong() {
  func.call @ping() : () -> ()
  func.return
}
func.func @main() {
  %two = arith.constant 2 : i32
  %a = func.call @square(%two) : (i32) -> i32
  %b = func.call @through_heap(%a) : (i32) -> i32
  %c = func.call @factorial(%b) : (i32) -> i32
  printf.print_format "{}\\n", %c : i32
  func.return
}
"""


def parse(source):
    context = Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith, cf.Cf, scf.Scf, memref.MemRef):
        context.load_dialect(dialect)
    context.load_dialect(printf.Printf)
    return context, Parser(context, source).parse_module()


def transformed(source, passes):
    context, module = parse(source)
    for each in passes:
        each.apply(context, module)
        module.verify()
    return module


def run(module):
    interpreter = Interpreter(module, file=sys.stdout)
    register_implementations(interpreter, Context())
    interpreter.call_op("main", ())


def main():
    solution = deduce(parse(SOURCE)[1], "on_free")
    print(solution.why(portable.unused, solution.program.named["on_free"]))
    module = transformed(SOURCE, PIPELINE)
    for function in module.ops:
        print(describe(function), *function.attributes)
    run(module)


if __name__ == "__main__":
    main()
