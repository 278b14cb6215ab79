"""What a program that embeds the three packages may rely on."""

import ast
import gc
import io
import os
import random
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

import attributor
from attributor import AttributorError, attributes, engine, interpreter, ir, passes, testing
from tests.documents import ROOT

TEXT = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n"
DEMO = ROOT / "examples" / "demo" / "ledger.ll"


def trees():
    """The syntax of each module of the library, by name. The commands are not the library."""
    for package in ("attributor", "openmp_opt", "amdgpu"):
        for path in sorted((ROOT / package).rglob("*.py")):
            parts = path.relative_to(ROOT).with_suffix("").parts
            if {"cli", "driver", "__main__"}.isdisjoint(parts):
                yield ".".join(parts).removesuffix(".__init__"), ast.parse(path.read_bytes())


@pytest.fixture(scope="module")
def nodes():
    return [(name, node) for name, tree in trees() for node in ast.walk(tree)]


def _last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", "")


def test_an_exception_is_an_attributor_error_or_stays_inside(nodes):
    handlers = [node.type for _, node in nodes if isinstance(node, ast.ExceptHandler) and node.type]
    handlers += [node for _, node in nodes if "suppress" in _last_name(getattr(node, "func", None))]
    caught = {_last_name(part) for each in handlers for part in ast.walk(each)}
    caught -= {"Exception", "BaseException"}
    modules = [import_module(name) for name in {name for name, _ in nodes}]
    public = {id(getattr(each, name)) for each in modules for name in getattr(each, "__all__", ())}
    classes = {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, BaseException)
        and value.__module__ == module.__name__
    }
    assert {ir.IRError, testing.CheckFailed} <= classes
    signals = {each for each in classes if not issubclass(each, AttributorError | Warning)}
    # The body of an external raises the one and a query the other, and we catch them.
    assert {each for each in signals if id(each) in public} == {interpreter.Thrown, engine.GaveUp}
    assert [each for each in signals if caught.isdisjoint(c.__name__ for c in each.__mro__)] == []


def test_nothing_prints_exits_or_sets_a_global(nodes):
    banned = {
        "print",
        "exit",
        "quit",
        "sys.exit",
        "os._exit",
        "os.chdir",
        "sys.stdout",
        "sys.stderr",
        "warnings.warn",
        "sys.setrecursionlimit",
        "gc.freeze",
        "gc.set_threshold",
    }
    found = [
        f"{name}:{node.lineno}"
        for name, node in nodes
        if (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Name)
            and node.func.id in banned
        )
        or (
            isinstance(node, ast.Attribute)
            and f"{getattr(node.value, 'id', '')}.{node.attr}" in banned
        )
        or isinstance(node, ast.Global)
        if name != "attributor._workers"  # a forked worker owns its process, and ends it
        if name != "attributor.engine.long_falls"  # a solve that never ends has no report to give
    ]
    assert found == []


def state_of_the_process():
    return (
        (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        (sys.getrecursionlimit(), sys.getswitchinterval(), threading.active_count()),
        [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)],
        (os.getcwd(), dict(os.environ), list(sys.path), random.getstate()),
    )


def optimised(path=DEMO):
    module = attributor.read_module(path)
    attributor.run_passes(
        module, "attributor,openmp-opt,hip-direct-launch,amdgpu-attributor,verify"
    )
    return module.text()


@pytest.mark.parametrize("collects", [True, False])
def test_calls_say_nothing_and_leave_the_process_as_it_was(capfd, tmp_path, collects):
    gc.enable() if collects else gc.disable()
    try:
        before = state_of_the_process()
        attributor.write_module(attributor.parse_module(optimised()), tmp_path / "out.ll")
        with pytest.raises(AttributorError):
            attributor.run_passes(
                attributor.parse_module("define i8 @f() {\n  ret void\n}"), "attributor"
            )
        interpreter.run(attributor.parse_module(TEXT), "f", [1], threads=2)
        assert state_of_the_process() == before
    finally:
        gc.enable()
    assert capfd.readouterr() == ("", "")


def test_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(optimised, [DEMO] * 3)) == {optimised()}


BAD_CALLS = """
attributor.parse_module(None)
attributor.parse_module(Path("a.ll"))
attributor.parse_module(TEXT, llvm_version="19")
attributor.read_module(None)
attributor.read_module("a\\0b")
attributor.write_module(TEXT, "a.ll")
attributor.write_module(module, io.BytesIO())
ir.verify(TEXT)
ir.IntType(0)
module.function(None)
attributor.run_passes(TEXT, "attributor")
attributor.run_passes(module, ["attributor"])
attributor.run_passes(module, "attributor", options=["attributor-verify"])
attributor.run_passes(module, "attributor", options={1: 2})
attributor.run_passes(module, "attributor", monitor=3)
attributor.run_passes(module, "attributor", extra_passes=[print])
attributor.run_passes(module, "attributor", call_models=["void @f()"])
attributor.run_passes(module, "attributor", virtual_uses=f)
passes.Pass("p", None, summary="")
passes.Pass("p", print, summary="", options=["flag"])
attributor.write_module(module, "a\\0b")
attributor.solve(TEXT, [nounwind])
attributor.solve(module, nounwind)
attributor.solve(module, ["nounwind"])
attributor.solve(module, [(nounwind, "f")])
attributor.solve(module, [(f, nounwind)])
attributor.solve(module, [(nounwind,)])
attributor.solve(module, [], budget="3")
attributor.solve(module, [], monitor=3)
attributor.solve(module, [], call_models=["void @f()"])
attributor.solve(module, [], virtual_uses=[f])
solution.get("nounwind", f)
solution.get(nounwind, [])
solution.why(nounwind, None)
solution.values("nounwind")
attributor.manifest(module, [nounwind])
attributor.manifest(solution, nounwind)
engine.Monitor(timeout="1")
engine.attribute(print)
attributes.flag_attribute(print)
interpreter.run(TEXT, "f", [1])
interpreter.run(module, "f", 1)
interpreter.run(module, "f", ["x"])
interpreter.run(module, "f", [1], threads=0)
testing.check_attribute("nounwind")
testing.check_pass(3)
"""


@pytest.mark.parametrize("call", BAD_CALLS.strip().splitlines())
def test_a_bad_argument_raises_an_attributor_error(call):
    module = attributor.parse_module(TEXT)
    names = {"module": module, "f": module.function("f"), "nounwind": attributes.nounwind}
    names |= {"solution": attributor.solve(module, []), "TEXT": TEXT, "io": io, "Path": Path}
    names |= {
        each.__name__.rpartition(".")[2]: each
        for each in (attributor, attributes, engine, interpreter, ir, passes, testing)
    }
    with pytest.raises(AttributorError) as raised:
        eval(call, names)
    assert not isinstance(raised.value, testing.CheckFailed)
