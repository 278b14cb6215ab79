from attributor import parse_module
from attributor.rewrites import remove_unused

MODULE = """
@table = internal constant [1 x ptr] [ptr getelementptr (i8, ptr @listed, i64 1)]
define internal void @listed() { ret void }
define internal void @ping() { call void @pong()  ret void }
define internal void @pong() { call void @ping()  ret void }
define internal void @leaf() { ret void }
define internal void @used() { call void @leaf()  ret void }
define void @main() { call void @used()  ret void }
"""


def test_what_only_erased_symbols_use_is_erased(llvm):
    module = parse_module(MODULE)
    assert len(remove_unused(module, list(module.symbols))) == 4
    assert [symbol.name for symbol in module.symbols] == ["leaf", "used", "main"]
    llvm.verify(module.text())


def test_a_symbol_that_was_not_named_keeps_what_it_uses():
    module = parse_module(MODULE)
    assert remove_unused(module, map(module.symbol, ["listed", "ping"])) == []
    assert module.text() == MODULE


def test_a_symbol_that_is_already_gone_is_passed_over():
    module = parse_module(MODULE)
    table = module.symbol("table")
    assert remove_unused(module, [table]) == [table]
    assert remove_unused(module, [table]) == []


def test_a_symbol_with_a_hidden_use_stays():
    module = parse_module("@a = internal global i8 0\n@b = global i8 0, !associated !{ptr @a}\n")
    assert remove_unused(module, module.symbols) == []
