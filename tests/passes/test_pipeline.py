import pytest

from attributor.attributes import CallModel
from attributor.engine import VirtualUse
from attributor.errors import AttributorError
from attributor.ir import IRError, parse_module
from attributor.passes import Option, Pass, PipelineError, run_passes

LEAF = "define void @f() {\n  ret void\n}\n"

OPTIONS = (
    Option("on", bool, False, ""),
    Option("count", int, None, ""),
    Option("word", str, "w", ""),
    Option("names", list, (), ""),
)


def trace(pipeline, text=LEAF, **arguments):
    """The name and the context of each pass that ran."""
    ran = []

    def recording(name, **details):
        return Pass(
            name, lambda module, context: ran.append((name, context)), summary="", **details
        )

    passes = [recording("a", options=OPTIONS), recording("b", parameters=("fast", "level="))]
    run_passes(parse_module(text), pipeline, extra_passes=passes, **arguments)
    return ran


@pytest.mark.parametrize(
    ("pipeline", "order"),
    [
        ("", ""),
        ("b,a,b", "bab"),
        (" a , verify, b ", "ab"),
        ("module(cgscc(a,function(b)),a),b<>", "abab"),
        ("function<eager-inv>(a)", "a"),
        pytest.param("module(" * 5000 + "a" + ")" * 5000, "a", id="deep"),
    ],
)
def test_passes_run_in_the_order_written(pipeline, order):
    assert "".join(name for name, _ in trace(pipeline)) == order


def test_parameters_belong_to_one_mention():
    ran = trace("b<fast;level=2,3>,b")
    assert [context.parameters for _, context in ran] == [{"fast": "", "level": "2,3"}, {}]


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("a,", "expected the name of a pass"),
        ("a b", "expected ','"),
        ("a)", "expected ','"),
        ("b<fast", "expected ','"),
        ("module(a", r"expected ',' or '\)'"),
        ("module()", "expected the name of a pass"),
        ("modul(a)", "did you mean 'module'"),
        ("internalise", "did you mean 'internalize'"),
        ("b<fats>", "did you mean 'fast'"),
        ("b<level>", "did you mean 'level='"),
        ("a<fast>", "it takes none"),
    ],
)
def test_a_bad_pipeline_is_refused_before_anything_runs(pipeline, message):
    module = parse_module(LEAF)
    passes = [
        Pass(name, print, summary="", parameters=taken)
        for name, taken in [("a", ()), ("b", ("fast", "level="))]
    ]
    with pytest.raises(PipelineError, match=message):
        run_passes(module, f"internalize,{pipeline}", extra_passes=passes)
    assert module.text() == LEAF


def test_a_pass_sees_its_own_options_with_their_defaults():
    (_, a), (_, b) = trace("a,b", options={"on": True, "count": "3", "names": "x,y"})
    assert a.options == {"on": True, "count": 3, "word": "w", "names": ["x", "y"]}
    assert b.options == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cuont": 1}, "did you mean 'count'"),
        ({"count": True}, "takes an integer"),
        ({"on": 2}, "takes true or false"),
        ({"word": None}, "takes a string"),
        ({"names": [1]}, "takes a list of strings"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(PipelineError, match=message):
        trace("a", options=options)


def test_every_pass_gets_the_settings_even_from_an_iterator():
    models, uses = (CallModel("void @m()"),), (VirtualUse("v", lambda q: True),)
    ran = trace("a,b", closed_world=True, call_models=iter(models), virtual_uses=iter(uses))
    assert [(c.closed_world, c.call_models, c.virtual_uses) for _, c in ran] == [
        (True, models, uses)
    ] * 2


def test_remarks_and_warnings_are_returned_and_not_printed(capsys):
    def talk(module, context):
        context.remark("remark")
        context.warn("careful")

    report = run_passes(parse_module(LEAF), "t,t", extra_passes=[Pass("t", talk, summary="")])
    assert report == (["remark", "remark"], ["careful"])
    assert capsys.readouterr() == ("", "")


def test_no_pass_sees_an_invalid_module():
    with pytest.raises(IRError):
        trace("a", "define i8 @f() {\n  %a = add i8 %a, 1\n  ret i8 %a\n}\n")


def test_verify_checks_what_an_earlier_pass_did():
    spoil = Pass(
        "spoil", lambda module, context: module.function("f").add_block("open"), summary=""
    )
    with pytest.raises(IRError, match="terminator"):
        run_passes(parse_module(LEAF), "spoil,verify", extra_passes=[spoil])


def test_a_pass_that_could_not_be_used_cannot_be_declared():
    with pytest.raises(AttributorError, match="cannot be written in a pipeline"):
        Pass("a,b", print, summary="")
    with pytest.raises(AttributorError, match="must be bool, int, str or list"):
        Pass("a", print, summary="", options=[Option("x", float, 0.0, "")])
