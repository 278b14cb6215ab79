"""An attribute is short enough to read at a glance."""

import ast

from tests.documents import ROOT, blocks_of


def length_of(name, source):
    (rule,) = (each for each in ast.parse(source).body if getattr(each, "name", "") == name)
    return rule.end_lineno - rule.decorator_list[0].lineno + 1


def test_nounwind_is_at_most_20_lines():
    sources = [path.read_text() for path in (ROOT / "attributor/attributes").glob("*.py")]
    (source,) = (text for text in sources if "\ndef nounwind(" in text)
    assert length_of("nounwind", source) <= 20


def test_the_tutorial_builds_an_attribute_in_at_most_15_lines():
    blocks = blocks_of(ROOT / "docs/tutorial.md")
    (block,) = (each for each in blocks if "def never_allocates(" in each.text)
    assert len(block.text.splitlines()) <= 15
