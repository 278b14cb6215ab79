"""A virtual use keeps a helper alive only while a rewrite may still need it.

The rewrite gives a kernel that may throw a call to `guard`, unless the kernel is too large.
Nothing calls `guard` yet, so without the virtual use it would be deleted before it is needed.
"""

from attributor.engine import FLAG, Query, VirtualUse, attribute, solve

Program = dict[str, list[str]]  # each function's callees
MOST_CALLS_TO_GUARD = 2


@attribute(FLAG)
def nothrow(q: Query, function: str) -> bool:
    if "throw" in q.program[function]:
        q.give_up("it throws")
    return all(q.require(nothrow, callee) for callee in q.program[function])


@attribute(FLAG, positions=list)
def dead(q: Query, function: str) -> bool:
    if function == "kernel":
        q.give_up("it is the entry point")
    q.exclude_virtual_uses(function)
    callers = [caller for caller, callees in q.program.items() if function in callees]
    return all(q.require(dead, caller) for caller in callers)


def guard_may_be_called(q: Query) -> bool:
    return not q.get(nothrow, "kernel")


def optimise(program: Program) -> Program:
    use = VirtualUse("guard", guard_may_be_called, "the rewrite may call it")
    solution = solve(program, [dead], virtual_uses=[use])
    print(solution.why(dead, "guard"))
    program = {name: calls for name, calls in program.items() if not solution.get(dead, name)}
    if not solution.get(nothrow, "kernel") and len(program["kernel"]) <= MOST_CALLS_TO_GUARD:
        program["kernel"] = ["guard", *program["kernel"]]

    # The last sweep has no virtual uses, so it deletes what the rewrite did not use after all.
    sweep = solve(program, [dead])
    return {name: calls for name, calls in program.items() if not sweep.get(dead, name)}


def main() -> None:
    library: Program = {"guard": ["log"], "log": [], "add": [], "check": ["throw"]}
    for calls in (["add"], ["check"], ["check", "add", "add"]):
        print(f"kernel calls {', '.join(calls)}")
        print(f"kept: {', '.join(optimise({'kernel': calls} | library))}\n")


if __name__ == "__main__":
    main()
