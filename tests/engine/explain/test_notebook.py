"""Explanations and solutions as text and in a notebook."""

from html.parser import HTMLParser

from attributor.engine import FLAG, CappedSet, attribute, solve

HOSTILE = "</code><img src=x onerror=alert(1)>$x$\x1b[2J\u202e"
SHOWN = r"</code><img src=x onerror=alert(1)>$x$\1B[2J\E2\80\AE"


@attribute(CappedSet[str](2))
def reached(q, name):
    found = frozenset([name])
    for callee in q.program[name]:
        if callee is None:
            q.give_up("it calls a pointer")
        found |= q.blame(
            q.require(reached, callee), f"it calls {callee}", because=(reached, callee)
        )
    return found


@attribute(FLAG)
def quiet(q, name):
    if not q.program[name]:
        q.give_up(f"{name} is only declared", at=name)
    return all(q.require(quiet, callee) for callee in q.program[name])


class Fragment(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        assert data.count("$") < 2, "a notebook would typeset this"
        self.text += data


def test_a_set_is_stated_with_the_cause_that_decided_it():
    solution = solve({"f": ["g"], "g": [], "h": ["g", None]}, [])
    assert str(solution.why(reached, "f")).splitlines() == [
        "reached is {f, g} for f: it calls g",
        "because reached is {g} for g: that is what its rule finds",
    ]
    assert str(solution.why(reached, "h")) == "reached is anything for h: it calls a pointer"


def test_names_stay_text():
    solution = solve({"f": [HOSTILE], HOSTILE: []}, [(quiet, "f")])
    why = solution.why(quiet, "f")
    assert f"for {SHOWN}: {SHOWN} is only declared" in str(why)
    shown = Fragment(why._repr_html_())
    assert f"because quiet does not hold for {SHOWN}: {SHOWN} is only declared" in shown.text
    table = Fragment(solution._repr_html_())
    assert "quiet claims something at 0 of 2 positions" in table.text
    assert f"{SHOWN}no" in table.text
    assert "img" not in shown.tags | table.tags


def test_a_notebook_gets_the_ends_of_what_is_long():
    solution = solve({n: [n + 1] if n < 999 else [] for n in range(1000)}, [(quiet, 0)])
    shown = Fragment(solution.why(quiet, 0)._repr_html_()).text
    assert "800 more steps" in shown
    assert "999 is only declared" in shown
    assert "800 more" in Fragment(solution._repr_html_()).text
