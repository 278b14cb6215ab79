"""Edits of every kind that the IR offers, made at random, which leave the module valid."""

from attributor import ir


def edit(module, random, kinds=None):
    """Make one edit, and give its name. One that is refused or breaks the module is taken back."""
    for _ in range(20):
        kind = random.choice(kinds or EDITS)
        try:
            with module.transaction():
                kind(module, random)
                ir.verify(module)
            return kind.__name__
        except (ir.IRError, ir.EditError, IndexError):  # the last: nothing to choose from
            continue
    return "none"


def definition(module, random):
    return random.choice([each for each in module.functions if not each.is_declaration])


def instruction(module, random, kind=ir.Instruction):
    function = definition(module, random)
    return random.choice([each for each in function.instructions() if isinstance(each, kind)])


def value(of_type, near, random):
    """A value that `near` could use."""
    block = near.block
    earlier = block.instructions[: block.instructions.index(near)]
    pool = [*near.function.arguments, *earlier, *near.function.module.symbols]
    pool = [each for each in pool if each.type is of_type]
    if isinstance(of_type, ir.IntType):
        pool.append(ir.ConstantInt(of_type, random.randrange(2)))
    return random.choice(pool or [ir.Poison(of_type)])


def add_call(module, random):
    callee, before = random.choice(module.functions), instruction(module, random)
    arguments = [value(each.type, before, random) for each in callee.arguments]
    before.block.insert(ir.Call(callee, arguments), before)


def add_store(module, random):
    before = instruction(module, random)
    stored = random.choice([ir.ConstantInt(ir.IntType(32), 7), *module.symbols])
    before.block.insert(ir.Store(stored, value(ir.PointerType(), before, random)), before)


def remove_instruction(module, random, kind=ir.Instruction):
    doomed = instruction(module, random, kind)
    if doomed.uses:
        doomed.replace_uses(value(doomed.type, doomed, random))
    doomed.erase()


def remove_call(module, random):
    remove_instruction(module, random, ir.Call)


def change_operand(module, random):
    user = instruction(module, random)
    index = random.choice([n for n, x in enumerate(user.operands) if not isinstance(x, ir.Block)])
    user.set_operand(index, value(user.operands[index].type, user, random))


def cut_block(module, random):
    first = instruction(module, random)
    first.block.truncate(first)


def split_block(module, random):
    first = instruction(module, random)
    first.block.split(first)


def replace_body(module, random):
    """With its own text less one line, so that all of it is new and most of it the same."""
    function = definition(module, random)
    lines = str(function).strip().split("\n")
    lines = lines[next(n for n, line in enumerate(lines) if line.startswith("define")) + 1 : -1]
    effects = [n for n, line in enumerate(lines) if line.split()[:1] in (["store"], ["call"])]
    if effects:
        del lines[random.choice(effects)]
    function.replace_body("\n".join(lines))


def give_body(module, random):
    function = random.choice([f for f in module.functions if not f.is_intrinsic])
    result = function.return_type
    function.replace_body(
        "ret void" if result is ir.VoidType() else f"ret {result} zeroinitializer"
    )


def drop_body(module, random):
    function = definition(module, random)
    function.erase_blocks(function.blocks)
    function.linkage = "external"


def add_function(module, random):
    original = definition(module, random)
    copy = original.clone(f"copy{module.revision}")
    for use in original.uses:
        if isinstance(use.user, ir.Instruction) and random.random() < 0.5:
            use.user.set_operand(use.index, copy)


def remove_symbol(module, random):
    doomed = random.choice(module.symbols)
    others = [each for each in module.symbols if each is not doomed and each.type is doomed.type]
    doomed.replace_uses(random.choice(others))
    module.erase([doomed])


def change_linkage(module, random):
    symbol = random.choice([each for each in module.symbols if not each.is_declaration])
    symbol.linkage = random.choice(["internal", "external", "weak"])


def toggled(attributes, name):
    return attributes.without(name) if name in attributes else attributes.with_(name)


def change_attribute(module, random):
    holder = random.choice([*module.functions, instruction(module, random, ir.Call)])
    names = ["nounwind", "noreturn", "nofree", "willreturn", "nobuiltin", "null_pointer_is_valid"]
    holder.attributes = toggled(holder.attributes, random.choice(names))


def change_argument(module, random):
    argument = random.choice(random.choice(module.functions).arguments)
    names = ["noundef", "nonnull", "readonly"] if argument.type is ir.PointerType() else ["noundef"]
    argument.attributes = toggled(argument.attributes, random.choice(names))


def change_initializer(module, random):
    variable = random.choice([each for each in module.variables if not each.is_declaration])
    held = variable.value_type
    pointers = [each for each in module.symbols if each.type is held]
    variable.initializer = random.choice([*pointers, ir.Undef(held)])


def rename(module, random):
    symbol = random.choice([each for each in module.functions if not each.is_intrinsic])
    symbol.name = random.choice(["other", "free", "malloc"])


EDITS = [
    *[add_call, remove_call, change_operand, replace_body] * 2,
    *[add_store, remove_instruction, cut_block, split_block, give_body, drop_body, add_function],
    *[remove_symbol, change_linkage, change_attribute, change_argument, change_initializer, rename],
]
