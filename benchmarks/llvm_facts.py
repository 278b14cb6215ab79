"""What a pass achieved, read off IR that opt has printed. See scorecard.py.

Each reader returns {(symbol, fact): strength}; a higher strength is a stronger result.
The fact "defined" has the strength LOCAL where a pass may drop the symbol, else VISIBLE.
"""

import re
from collections.abc import Iterator

Facts = dict[tuple[str, str], int]

LOCAL, VISIBLE = 1, 2
UNBOUNDED = 2**32 - 1  # LLVM's starting value; it is left on positions that never hold a pointer.
NAME = r'@("[^"]*"|[-\w.$]+)'
FUNCTION_FLAGS = ("nounwind", "nosync", "nofree", "norecurse", "willreturn", "noreturn")
VALUE_FLAGS = ("nonnull", "noundef", "noalias", "nofree", "returned", "captures(none)")
LOCATIONS = ("argmem", "inaccessiblemem", "other")
REMOVABLE_CALLS = ("__kmpc_alloc_shared", "__kmpc_is_spmd_exec_mode", "__kmpc_parallel_level")


def definitions(ir: str) -> Iterator[tuple[str, str, list[str], str, str]]:
    """Name, text before the name, parameters, function attributes and body of each definition."""
    groups = dict(re.findall(r"^attributes (#\d+) = \{(.*)\}", ir, flags=re.M))
    for head, name, rest, body in re.findall(
        rf"^define ([^@]*){NAME}\((.*)\n((?:.*\n)*?)\}}", ir, flags=re.M
    ):
        parameters, depth, characters = [""], 0, iter(rest)
        for char in characters:
            depth += (char in "([{<") - (char in ")]}>")
            if depth < 0:
                break
            if char == "," and depth == 0:
                parameters.append("")
            else:
                parameters[-1] += char
        group = re.search(r"#\d+", "".join(characters))
        yield name, head, parameters, groups.get(group[0], "") if group else "", body


def visibility(head: str) -> int:
    return LOCAL if re.match("internal|private|linkonce|available_externally", head) else VISIBLE


def value_facts(text: str) -> Iterator[tuple[str, int]]:
    words = text.split()
    yield from ((flag, 1) for flag in VALUE_FLAGS if flag in words)
    yield "no read", int("readnone" in words or "writeonly" in words)
    yield "no write", int("readnone" in words or "readonly" in words)
    yield from (("align", int(n)) for n in re.findall(r"\balign (\d+)", text))
    yield from (("dereferenceable", int(n)) for n in re.findall(r"dereferenceable\((\d+)", text))


def memory_facts(attributes: str) -> Iterator[tuple[str, int]]:
    if found := re.search(r"memory\((.*?)\)", attributes):
        access = dict(part.rpartition(": ")[::2] for part in found[1].split(", "))
        for location in LOCATIONS:
            allowed = access.get(location, access.get("", "none"))
            yield f"no read of {location}", int("read" not in allowed)
            yield f"no write of {location}", int("write" not in allowed)


def attributor(ir: str) -> Facts:
    facts: Facts = {}
    for name, head, parameters, attributes, body in definitions(ir):
        # Positions are comparable only while the signature is the same.
        symbol = f"{name}/{len(parameters) if parameters[0] else 0}"
        facts[symbol, "defined"] = visibility(head)
        found = [(flag, 1) for flag in FUNCTION_FLAGS if flag in attributes.split()]
        found += memory_facts(attributes)
        found += [(f"result: {fact}", n) for fact, n in value_facts(head)]
        for index, parameter in enumerate(parameters):
            found += [(f"parameter {index}: {fact}", n) for fact, n in value_facts(parameter)]
        results = set(re.findall(r"^  ret \S+ ([^,\s]+)", body, flags=re.M))
        if len(results) == 1 and re.fullmatch(r"-?\d+|true|false|null", result := results.pop()):
            found.append((f"result: is {result}", 1))
        facts |= {(symbol, fact): strength for fact, strength in found if 0 < strength < UNBOUNDED}
    return facts


def amdgpu(ir: str) -> Facts:
    facts: Facts = {}
    for name, head, _, attributes, _ in definitions(ir):
        facts[name, "defined"] = visibility(head)
        for fact in re.findall(r'"amdgpu-[^ ]*"|"uniform-work-group-size"="true"', attributes):
            facts[name, fact] = 1
    return facts


def lds_frames(ir: str) -> dict[str, int]:
    """The bytes of LDS that each kernel reserves."""
    return {
        name: int(size[1]) if (size := re.search(r'"amdgpu-lds-size"="(\d+)', attributes)) else 0
        for name, head, _, attributes, _ in definitions(ir)
        if "amdgpu_kernel" in head
    }


def lds_types(ir: str) -> dict[str, str]:
    """The type of each LDS variable that is yet to be given an address."""
    variable = (
        rf"^{NAME} = .*addrspace\(3\) global (?!target)(.*?) (?:undef|poison)\b(?!.*absolute)"
    )
    return dict(re.findall(variable, ir, flags=re.M))


def reached_symbols(ir: str) -> dict[str, set[str]]:
    """What each function names, itself or in functions that it calls directly."""
    bodies = {name: body for name, _, _, _, body in definitions(ir)}
    reached = {}
    for root in bodies:
        called = [root]
        for name in called:
            callees = re.findall(rf"call [^@\n]*{NAME}\(", bodies[name])
            called += set(callees) & bodies.keys() - set(called)
        reached[root] = {symbol for name in called for symbol in re.findall(NAME, bodies[name])}
    return reached


def openmp(ir: str) -> Facts:
    facts: Facts = {("module", "defined"): VISIBLE}
    config = rf"^{NAME} = .*Env\w* \{{ \S+ (?:\{{ i8 (\d), i8 (\d), i8 (\d))"
    for name, generic_loop, nested, mode in re.findall(config, ir, flags=re.M):
        facts[name, "defined"] = VISIBLE
        facts[name, "SPMD"] = int(mode) >> 1 & 1
        facts[name, "no generic state machine"] = 1 - int(generic_loop)
        facts[name, "no nested parallelism"] = 1 - int(nested)
    for callee in REMOVABLE_CALLS:
        calls = re.findall(rf"^  .*call .*@{callee}\(", ir, flags=re.M)
        facts["module", f"no more calls of {callee}"] = 10**6 - len(calls)
    return facts


def hipstdpar(ir: str) -> Facts:
    facts: Facts = {}
    for name, head, _, _, body in definitions(ir):
        facts[name, "defined"] = visibility(head)
        for index, callee in enumerate(re.findall(rf"(?:call|invoke) [^@\n]*{NAME}\(", body)):
            facts[name, f"call {index} goes to {callee}"] = 1
    return facts
