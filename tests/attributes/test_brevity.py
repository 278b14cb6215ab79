"""An attribute is short enough to read at a glance."""

import ast

from tests.documents import ROOT, blocks_of


def length_of(name, path):
    source = (ROOT / "attributor" / path).read_text()
    (rule,) = (each for each in ast.parse(source).body if getattr(each, "name", "") == name)
    return rule.end_lineno - [*rule.decorator_list, rule][0].lineno + 1


def test_nounwind_with_the_rule_that_it_shares_is_at_most_20_lines():
    own = length_of("nounwind", "attributes/_flags.py")
    assert own + length_of("lack_effect", "portable/_rules.py") <= 20


def test_the_tutorial_builds_an_attribute_in_at_most_15_lines():
    blocks = blocks_of(ROOT / "docs/tutorial.md")
    (block,) = (each for each in blocks if "def never_allocates(" in each.text)
    assert len(block.text.splitlines()) <= 15
