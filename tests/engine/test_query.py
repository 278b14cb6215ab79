"""Virtual uses, inputs, and the place that a rule looks at."""

import pytest

from attributor.engine import FLAG, Input, VirtualUse, attribute, solve
from attributor.errors import AttributorError
from tests.engine.rules import safe


@attribute(FLAG)
def unused(q, name):
    q.exclude_virtual_uses(name)
    return True


@attribute(FLAG)
def constant(q, name):
    q.exclude_virtual_writes(name)
    return True


@pytest.mark.parametrize("writes", [False, True])
def test_a_write_is_a_use_but_a_use_is_no_write(writes):
    solution = solve(None, [], virtual_uses=[VirtualUse("x", lambda q: True, writes=writes)])
    assert not solution.get(unused, "x")
    assert solution.get(constant, "x") == (not writes)
    assert solution.get(unused, "y")


def test_every_use_of_a_value_is_asked():
    uses = [VirtualUse("x", lambda q: False), VirtualUse("x", lambda q: True, "the second")]
    assert solve(None, [], virtual_uses=uses).why(unused, "x").steps[0].reason == "the second"


@pytest.mark.parametrize("holds", [False, True])
def test_the_asker_depends_on_what_the_callback_read(holds):
    @attribute(FLAG)
    def simple(q, name):
        return q.get(unused, "helper") and holds

    use = VirtualUse("helper", lambda q: not q.get(simple, "kernel"))
    solution = solve(None, [(simple, "kernel")], virtual_uses=[use], verify=True)
    assert solution.get(unused, "helper") == holds


@pytest.mark.parametrize("read_before", [False, True])
def test_why_goes_on_to_what_made_the_use_possible(read_before):
    @attribute(FLAG)
    def dead(q, name):
        if read_before:
            q.get(safe, "kernel")
        q.exclude_virtual_uses(name)
        return True

    use = VirtualUse("helper", lambda q: not q.get(safe, "kernel"), "a guard may call it")
    assert str(solve({}, [], virtual_uses=[use]).why(dead, "helper")) == (
        "dead does not hold for helper: a guard may call it\n"
        "because safe does not hold for kernel: it is undefined"
    )


def test_an_input_is_computed_once_in_each_solve():
    computed = []
    view = Input(lambda q, key: computed.append(key) or key)
    viewer = attribute(FLAG, name="viewer")(lambda q, position: view(q, "shared"))
    for solves in (1, 2):
        assert solve(None, [(viewer, 0), (viewer, 1)]).input(view, "shared") == "shared"
        assert computed == ["shared"] * solves


def test_an_input_must_not_be_an_iterator():
    @Input
    def lines(q, name):
        yield name

    with pytest.raises(AttributorError, match="'lines' gives an iterator"):
        solve(None, []).input(lines, "f")


@pytest.mark.parametrize("explain", [False, True])
def test_the_place_of_a_rule_outlasts_the_runs_and_inputs_that_it_starts(explain):
    @Input
    def view(q, key):
        q.at = "in the input"

    @attribute(FLAG)
    def placed(q, depth):
        starts_nowhere, q.at = q.at is None, depth
        view(q, depth)
        return starts_nowhere and (depth == 2 or q.get(placed, depth + 1)) and q.at == depth

    assert solve(None, [], explain=explain).get(placed, 0)


@pytest.mark.parametrize("explain", [False, True])
def test_an_input_may_not_read_even_a_settled_node(explain):
    solution = solve({"f": []}, [(safe, "f")], explain=explain)
    with pytest.raises(AttributorError, match="only a rule may read an attribute"):
        solution.input(Input(lambda q, name: q.get(safe, name)), "f")
