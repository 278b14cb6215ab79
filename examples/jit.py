"""Build a function with llvmlite.ir, optimise it, and run it in llvmlite's JIT."""

import ctypes

from llvmlite import binding, ir

from attributor.llvmlite import optimize

I64 = ir.IntType(64)


def build():
    """`sum_of_squares(n)`, as a simple front end writes it: with a heap cell and a mode flag."""
    module = ir.Module("squares")
    malloc = ir.Function(module, ir.FunctionType(I64.as_pointer(), [I64]), "malloc")
    free = ir.Function(module, ir.FunctionType(ir.VoidType(), [I64.as_pointer()]), "free")

    power = ir.Function(module, ir.FunctionType(I64, [I64, ir.IntType(1)]), "power")
    power.linkage = "internal"
    base, is_cube = power.args
    builder = ir.IRBuilder(power.append_basic_block())
    square = builder.mul(base, base)
    with builder.if_then(is_cube):
        builder.ret(builder.mul(square, base))
    builder.ret(square)

    function = ir.Function(module, ir.FunctionType(I64, [I64]), "sum_of_squares")
    entry, test, body, done = map(function.append_basic_block, ("entry", "test", "body", "done"))
    builder = ir.IRBuilder(entry)
    total = builder.call(malloc, [I64(8)])
    builder.store(I64(0), total)
    builder.branch(test)

    builder.position_at_end(test)
    index = builder.phi(I64)
    builder.cbranch(builder.icmp_signed("<=", index, function.args[0]), body, done)

    builder.position_at_end(body)
    term = builder.call(power, [index, ir.IntType(1)(False)])
    builder.store(builder.add(builder.load(total), term), total)
    index.add_incoming(I64(1), entry)
    index.add_incoming(builder.add(index, I64(1)), body)
    builder.branch(test)

    builder.position_at_end(done)
    result = builder.load(total)
    builder.call(free, [total])
    builder.ret(result)
    return module


def run(module, arguments):
    machine = binding.Target.from_default_triple().create_target_machine()
    with binding.create_mcjit_compiler(module, machine) as engine:
        address = engine.get_function_address("sum_of_squares")
        return list(map(ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address), arguments))


def show(title, module):
    blocks = (block for function in module.functions for block in function.blocks)
    opcodes = [instruction.opcode for block in blocks for instruction in block.instructions]
    counts = f"{opcodes.count('call')} call, {opcodes.count('mul')} mul"
    print(f"{title}: {counts}, gives {run(module, [0, 3, 1000])}")


if __name__ == "__main__":
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    show("as built", binding.parse_assembly(str(build())))
    show("optimised", optimize(build()))
