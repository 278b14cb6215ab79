import re

import pytest

import attributor
from attributor.attributes import nofree, nosync, nounwind, unused
from attributor.engine import FLAG, VirtualUse, attribute
from attributor.ir import parse_module
from attributor.report import collect_facts, format_dot, format_explanation, format_table


def solved(name):
    module = parse_module(f'define void @"{name}"() {{\n  ret void\n}}\n')
    return attributor.solve(module, [nounwind])


@pytest.mark.parametrize(
    ("symbol", "shown"),
    [
        ("f", "f"),
        ("_Zinvalid", "_Zinvalid"),
        ("_ZN1a1bEi", "a::b(int)"),
        ("_RNvC4demo4main", "demo::main"),
        ("_ZN4demo12Box$LT$T$GT$3new17h0123456789abcdefE", "demo::Box<T>::new"),
        ("?g@@YAXXZ", "void __cdecl g(void)"),
    ],
)
def test_names_are_demangled(symbol, shown):
    row = format_table(collect_facts(solved(symbol), [nounwind])).splitlines()[1]
    assert row.split("  ")[0] == shown


def test_a_terminal_table_fits_its_width_and_obeys_no_markup():
    facts = collect_facts(solved("[red]" + "x" * 60 + r"\1B[2J"), [nounwind])
    assert max(map(len, format_table(facts, width=40).splitlines())) <= 40
    colored = format_table(facts, width=200, color=True)
    assert "[red]xxx" in colored
    assert "\x1b[36m" in colored
    assert "\x1b[2J" not in colored


def test_a_rule_s_words_are_demangled_and_its_place_is_quoted():
    @attribute(FLAG)
    def quiet(q, function):
        q.give_up("it mentions @_Z1gv.", at=function.entry.terminator)

    solution = solved("f")
    module = solution.program.module
    text = format_explanation(module, solution.why(quiet, module.function("f")))
    assert text == "quiet does not hold for f: it mentions g().\n    <string>:2: ret void\n"


def test_a_slip_in_collecting_facts_is_named():
    solution = solved("f")
    with pytest.raises(attributor.AttributorError, match="must be of type Solution"):
        collect_facts(solution.program.module, [nounwind])
    with pytest.raises(attributor.AttributorError, match="must be of type Attribute"):
        collect_facts(solution, ["nounwind"])


def test_each_kind_of_edge_looks_different():
    @attribute(FLAG)
    def probe(q, function):
        q.get(nofree, function)
        q.require(nounwind, function)
        return q.get(unused, function)

    module = parse_module("define internal void @f() {\n  ret void\n}\n")
    function = module.function("f")
    use = VirtualUse(function, lambda q: not q.get(nosync, function))
    solution = attributor.solve(module, [(probe, function)], virtual_uses=[use])
    styles = dict(re.findall(r"\[class=(\w+), (.*)\]", format_dot(solution, inputs=True)))
    assert styles.keys() == {"required", "optional", "virtual", "input"}
    assert len(set(styles.values())) == 4
