"""Summaries of control flow, against a plain search."""

import random
from functools import partial

from attributor import attributes, parse_module
from attributor.attributes._shape import block_order, latest_before


def random_function(rng):
    count = rng.randrange(2, 10)
    lines = ["define void @f(i1 %c) {"]
    for number in range(count):
        a, b = (f"label %b{rng.randrange(1, count)}" for _ in range(2))
        end = rng.choice([f"br {a}", f"br i1 %c, {a}, {b}", f"br i1 %c, {a}, {b}", "ret void"])
        lines += [f"b{number}:", f"  {end}"]
    return parse_module("\n".join([*lines, "}"]))


def test_no_block_past_the_latest_leads_to_a_block():
    rng = random.Random(1)
    ruled_out = 0
    for _ in range(200):
        module = random_function(rng)
        solution = attributes.solve(module, [])
        order, latest = (
            solution.ask(partial(view, key=module.functions[0]))
            for view in (block_order, latest_before)
        )
        for source, number in order.items():
            reached = [source]
            for block in reached:
                assert number <= latest[block]
                reached += set(block.successors).difference(reached)
            ruled_out += sum(number > last for last in latest.values())
    assert ruled_out > 200
