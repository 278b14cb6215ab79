import pytest

from attributor.engine import FLAG, VirtualUse, attribute, solve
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
