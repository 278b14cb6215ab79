"""On random call graphs the rules agree with a search of the graph, and with the LLVM attributes."""

from random import Random

import networkx
import pytest

from attributor import attributes, engine, parse_module, portable
from attributor.errors import AttributorError
from attributor.portable import Mention, Operation

EFFECTS = {"nounwind": "unwinds", "nosync": "synchronizes", "nofree": "frees"}
NAMES = (*EFFECTS, "norecurse", "unused")


class Toy(portable.Program):
    """A body is a list of words: a callee, an effect, `&f` to take an address, or `?` for any call."""

    def __init__(self, bodies, public):
        self.bodies, self.public = bodies, public

    def functions(self):
        return self.bodies

    def operations(self, q, function):
        for word in self.bodies[function]:
            if word in EFFECTS.values():
                yield Operation(word, **{word: f"it {word}"})
            elif word[0] != "&":
                yield Operation(word, callees=None if word == "?" else [word])

    def uses(self, q, function):
        if function in self.public:
            q.give_up("it is public")
        for owner, words in self.bodies.items():
            for word in words:
                if word.removeprefix("&") == function:
                    yield Mention(word, owner, is_call=word == function)


def random_toy(seed):
    dice = Random(seed)
    names = [f"f{number}" for number in range(dice.randint(1, 7))]
    words = [*names, *names, *EFFECTS.values(), "?", "&" + dice.choice(names)]
    bodies = {name: dice.choices(words, k=dice.randint(0, 3)) for name in names}
    return Toy(bodies, {name for name in names if dice.random() < 0.4})


@pytest.mark.parametrize("seed", range(60))
def test_against_a_search_of_the_graph(seed):
    toy = random_toy(seed)
    solution = engine.solve(toy, [getattr(portable, name) for name in NAMES], shuffle=seed)
    calls = networkx.DiGraph({f: set(words) for f, words in toy.bodies.items()})
    below = networkx.transitive_closure(calls)
    mentions = networkx.DiGraph({f: {w.lstrip("&") for w in toy.bodies[f]} for f in toy.bodies})
    live = toy.public.union(*(networkx.descendants(mentions, f) for f in toy.public))
    for f in toy.bodies:
        for name, effect in EFFECTS.items():
            expected = effect not in below[f] and "?" not in below[f]
            assert solution.get(getattr(portable, name), f) == expected
        assert solution.get(portable.unused, f) == (f not in live)
        for g in toy.bodies:
            found = solution.ask(lambda q, f=f, g=g: portable.may_call(q, f, g))
            assert found == (g in below[f] or "?" in below[f])
        if f not in below[f] and "?" not in below[f]:
            assert solution.get(portable.norecurse, f)
        elif f in live and (f in below[f] or f in toy.public):
            assert not solution.get(portable.norecurse, f)
        owners = {each for each in toy.bodies if each in live}
        callers = solution.get(portable.callers, f)
        if f in toy.public or any(f"&{f}" in toy.bodies[each] for each in owners):
            assert callers is None
        else:
            assert {call.owner for call in callers} == {e for e in owners if f in toy.bodies[e]}
    solution.verify()


def in_llvm(toy):
    """Each word stands behind a branch, so that a call which never returns hides nothing."""
    text = "@slot = global ptr null\n@flag = global i1 false\n"
    for name, effect in EFFECTS.items():
        others = " ".join(each for each in EFFECTS if each != name)
        text += f"declare void @{effect}() nocallback {others}\n"
    for function, words in toy.bodies.items():
        text += f"define {'' if function in toy.public else 'internal '}void @{function}() {{\n"
        for n, word in enumerate(words):
            action = (
                f"store ptr @{word[1:]}, ptr @slot" if word[0] == "&" else f"call void @{word}()"
            )
            if word == "?":
                action = f"%p{n} = load ptr, ptr @slot\ncall void %p{n}()"
            text += f"%c{n} = load i1, ptr @flag\nbr i1 %c{n}, label %do{n}, label %on{n}\n"
            text += f"do{n}:\n{action}\nbr label %on{n}\non{n}:\n"
        text += "ret void\n}\n"
    return parse_module(text)


@pytest.mark.parametrize("seed", range(30))
def test_against_the_same_program_in_llvm(seed):
    toy = random_toy(seed)
    module = in_llvm(toy)
    ours, theirs = engine.solve(toy, []), attributes.solve(module, [])
    for f in toy.bodies:
        for name in ["unused"] if ours.get(portable.unused, f) else NAMES:
            expected = theirs.get(getattr(attributes, name), module.function(f))
            assert ours.get(getattr(portable, name), f) == expected, (name, f)


def test_a_call_from_outside_any_function_may_recurse():
    class Initialised(Toy):
        def uses(self, q, function):
            return [Mention("initializer", is_call=True)]

    solution = engine.solve(Initialised({"f": ["?"]}, set()), [])
    assert not solution.get(portable.unused, "f")
    assert not solution.get(portable.norecurse, "f")


def test_llvm_has_the_very_same_attributes():
    module = parse_module("define void @f() { ret void }")
    assert attributes.nounwind is portable.nounwind
    with pytest.raises(AttributorError, match=r"for LLVM IR, solve with attributor\.solve"):
        engine.solve(module, [portable.nounwind])


def test_a_callee_that_is_not_listed_is_named():
    class Forgetful(Toy):
        def functions(self):
            return ["f"]

    solution = engine.solve(Forgetful({"f": ["g"], "g": []}, set()), [])
    with pytest.raises(AttributorError, match="'g' is not among"):
        solution.ask(lambda q: portable.may_call(q, "f", "f"))


def test_an_effect_needs_no_words():
    class Thrower(portable.Program):
        def functions(self):
            return ["f"]

        def operations(self, q, function):
            return [portable.Operation("throw", unwinds=True, frees=False)]

        def uses(self, q, function):
            return []

    solution = engine.solve(Thrower(), [])
    assert solution.get(portable.nofree, "f")
    assert "it unwinds" in solution.why(portable.nounwind, "f")._repr_html_()
