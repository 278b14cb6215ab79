"""Small attributes over a program that maps each name to the names it reads."""

from attributor.engine import FLAG, Attribute, Input, attribute


def all_of(name, *, required=True, **options):
    """A flag that holds if it holds for all that a name reads. An undefined name loses it."""

    def rule(q, position):
        if position not in q.program:
            q.give_up("it is undefined")
        read = q.require if required else q.get
        return all(read(flag, other) for other in q.program[position])

    flag = Attribute(name, FLAG, rule, **options)
    return flag


safe = all_of("safe")
safe_if_asked = all_of("safe_if_asked", required=False)
ends = all_of("ends", inductive=True)


def chain(length, name="link", then=()):
    """(name, 0) reads (name, 1) and so on. The last link reads `then`."""
    return {(name, i): [(name, i + 1)] for i in range(length - 1)} | {(name, length - 1): [*then]}


@Input
def callees(q, function):
    return q.program[function]


@attribute(FLAG, positions=list)
def nothrow(q, function):
    if function == "throw":
        q.give_up("it throws")
    return all(q.require(nothrow, callee) for callee in callees(q, function))
