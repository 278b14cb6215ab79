import pytest

from attributor.ir import (
    BinaryOp,
    ConstantInt,
    IntType,
    IRError,
    parse_module,
    verify,
    verify_function,
)


def body(text, result="void"):
    """A function around `text`, in which ' | ' separates lines and '; here' marks the fault."""
    return (
        f"define {result} @f(i1 %c, i32 %i, float %x, ptr %p, <2 x i32> %v) personality ptr @g {{ | "
        f"{text} | }} | declare i32 @g() | %Opaque = type opaque"
    )


def line(instruction):
    return body(f"{instruction} ; here | ret void")


INVOKE = "%r = invoke i32 @g() to label %ok unwind label %pad"
PAD = "pad: | landingpad i32 cleanup"
DIAMOND = "e: | br i1 %c, label %a, label %b | a: | %n = add i32 1, 1 | br label %b | b:"
TWO_EDGES = "e: | br i1 %c, label %b, label %b | b:"
DISPATCH = (
    f"{INVOKE} | ok: | ret void | pad: | %s = catchswitch within none [label %h] unwind to caller"
)

INVALID = [
    (line("add float %x, %x"), "must be integers"),
    (line("fmul i32 %i, %i"), "must be floating-point"),
    (line("fneg i32 %i"), "must be floating-point"),
    (line("icmp eq float %x, %x"), "integers or pointers"),
    (line("fcmp oeq i32 %i, %i"), "must be floating-point"),
    (line("trunc i32 %i to i32"), "cannot turn i32 into i32"),
    (line("zext <2 x i32> %v to i128"), "cannot turn"),
    (line("sitofp float %x to double"), "cannot turn"),
    (line("bitcast i32 %i to double"), "cannot turn"),
    (line("bitcast ptr %p to i64"), "cannot turn"),
    (line("bitcast ptr %p to ptr addrspace(1)"), "cannot turn"),
    (line("addrspacecast ptr %p to ptr"), "cannot turn"),
    (line("ptrtoaddr ptr %p to i32"), "must be i64"),
    (line("select i32 %i, i32 1, i32 2"), "the condition"),
    (line("select i1 %c, i32 1, i64 2"), "must be i32, not i64"),
    (line("extractelement <2 x i32> %v, float %x"), "the index"),
    (line("insertelement <2 x i32> %v, i8 0, i32 0"), "must be i32, not i8"),
    (line("shufflevector <2 x i32> %v, <2 x i32> %v, <1 x i32> <i32 4>"), "picks lane 4"),
    (line("shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> %v"), "must be a constant"),
    (line("alloca { i8, [2 x %Opaque] }"), "with a size"),
    (line("alloca { i8, <vscale x 1 x i8> }"), "with a size"),
    (line("alloca i8, float %x"), "must be an integer"),
    (line("load i8, i32 %i"), "must be a pointer"),
    (line("load %Opaque, ptr %p"), "with a size"),
    (line("store i8 0, ptr %p, align 3"), "power of two"),
    (line("getelementptr i8, i32 %i, i32 0"), "must be a pointer"),
    (line("getelementptr %Opaque, ptr %p, i32 0"), "with a size"),
    (line("getelementptr i8, ptr %p, float %x"), "must be an integer"),
    (line("getelementptr i8, ptr %p, i32 0, i32 0"), "too many indices"),
    (line("getelementptr { i8 }, ptr %p, i32 0, i32 1"), "no member 1"),
    (line("getelementptr { i8 }, ptr %p, i32 0, i32 %i"), "constant i32"),
    (line("getelementptr { i8 }, ptr %p, i32 0, i64 0"), "constant i32"),
    (line("getelementptr i8, <4 x ptr> poison, <2 x i32> %v"), "differ in length"),
    (line("load i8, ptr getelementptr ({ i8 }, ptr @g, i32 0, i32 1)"), "no member 1"),
    (line("load atomic i8, ptr %p release, align 1"), "ordering release"),
    (line("load atomic i8, ptr %p acquire"), "state its alignment"),
    (line("load atomic i24, ptr %p acquire, align 4"), "24 bits"),
    (line("store atomic i8 0, ptr %p acquire, align 1"), "ordering acquire"),
    (line("store atomic { i8 } poison, ptr %p release, align 1"), "atomically"),
    (line("atomicrmw add ptr %p, float %x seq_cst"), "must be an integer"),
    (line("atomicrmw fadd ptr %p, i32 %i seq_cst"), "must be floating-point"),
    (line("atomicrmw add ptr %p, i32 %i unordered"), "ordering unordered"),
    (line("cmpxchg ptr %p, i32 0, i64 0 seq_cst seq_cst"), "must be i32, not i64"),
    (line("cmpxchg ptr %p, i32 0, i32 0 seq_cst release"), "ordering release"),
    (line("fence monotonic"), "ordering monotonic"),
    (line("call void (i32) %p()"), "argument"),
    (line("call void (i32, ...) %p(i64 0)"), "i32"),
    (body("ret i32 0 ; here"), "must be void, not i32"),
    (body("ret void ; here", "i32"), "must be i32, not void"),
    (body("br i32 %i, label %b, label %b ; here | b: | ret void"), "must be i1"),
    (body("switch i32 %i, label %b [i8 0, label %b] ; here | b: | ret void"), "must be i32"),
    (body("switch i1 %c, label %b [i1 0, label %b i1 false, label %b] ; here | b: | ret void"), "twice"),
    (body("indirectbr i32 %i, [] ; here"), "must be a pointer"),
    (body("e: | br label %e ; here"), "entry block"),
    (line("%n = add i32 %n, 1"), "before it is defined"),
    (body("%a = add i32 %b, 1 ; here | %b = add i32 1, 1 | ret void"), "before it is defined"),
    (body(f"{DIAMOND} | ret i32 %n ; here", "i32"), "%n is not defined on every path"),
    (body("ret i32 %n ; here | dead: | %n = add i32 1, 1 | unreachable", "i32"), "every path"),
    (body(f"{DIAMOND} | phi i32 [%n, %a], [%n, %e] ; here | ret void"), "every path"),
    (body(f"{DIAMOND} | %m = phi i32 [0, %a], [0, %e] | phi i32 [%m, %a], [0, %e] ; here | ret void"), "every path"),
    (body(f"{DIAMOND} | phi i32 [0, %a] ; here | ret void"), "no entry for the predecessor %e"),
    (body(f"{DIAMOND} | phi i32 [0, %a], [0, %b] ; here | ret void"), "not a predecessor"),
    (body(f"{DIAMOND} | fence seq_cst | phi i32 [0, %a], [0, %e] ; here | ret void"), "come before"),
    (body(f"{TWO_EDGES} | phi i32 [0, %e] ; here | ret void"), "2, not 1"),
    (body(f"{TWO_EDGES} | phi i32 [0, %e], [1, %e] ; here | ret void"), "different values"),
    (body(f"{INVOKE} | ok: | ret i32 0 | {PAD} | ret i32 %r ; here", "i32"), "returns normally"),
    (body(f"{INVOKE} | ok: | ret i32 %r ; here | {PAD} | br label %ok", "i32"), "returns normally"),
    (body(f"e: | {INVOKE} | ok: | ret void | pad: | phi i32 [%r, %e] ; here | landingpad i32 cleanup | ret void"), "returns normally"),
    (body(f"{INVOKE} ; here | ok: | ret void | pad: | ret void"), "exception pad"),
    (body(f"{INVOKE} | ok: | br label %pad | {PAD} ; here | ret void"), "only by unwinding"),
    (body(f"{INVOKE} | ok: | ret void | {PAD} | landingpad i32 cleanup ; here | ret void"), "first instruction"),
    (body(f"{INVOKE} | ok: | ret void | pad: | landingpad i32 ; here | ret void"), "needs a clause"),
    (body(f"{INVOKE} | ok: | ret void | {PAD} | resume i8 0 ; here"), "must be i32, not i8"),
    (line("landingpad i32 cleanup"), "entry block"),
    ("define void @f() { | resume i32 0 ; here | }", "personality"),
    (body(f"{DISPATCH} ; here | h: | ret void"), "does not start with 'catchpad'"),
    (body(f"{DISPATCH} | h: | %t = catchpad within %s [] ; here | br label %h"), "only from its"),
    (body(f"{DISPATCH} | h: | %t = catchpad within %s [] | cleanupret from %t unwind to caller ; here"), "'cleanuppad'"),
    (body(f"{DISPATCH} | h: | %t = catchpad within %s [] | catchret from %s to label %ok ; here"), "'catchpad'"),
    ("define void @f() { | musttail call void @f() ; here | unreachable | }", "followed by 'ret'"),
    ("define i8 @f() { | musttail call i8 @f() ; here | ret i8 0 | }", "what is returned"),
    (line("musttail call void %p()"), "caller's type"),
    ("define void @f() { | e: | ret void | } | @a = global ptr blockaddress(@f, %e) ; here", "entry"),
    ("@a = global i32 trunc (ptr @a to i32) ; here", "cannot turn"),
    ("@a = external global [2 x <vscale x 1 x i8>] ; here", "scalable"),
    ("@a = appending global i8 0 ; here", "must be an array"),
    ("@a = alias i8, ptr @b ; here | @b = alias i8, getelementptr (i8, ptr @a, i32 1)", "cycle"),
    ("@a = alias i8, ptr @a ; here", "cycle"),
    ("@a = alias i8, ptr @b ; here | @b = external global i8", "needs a definition"),
    ("@a = alias i8, ptr @b ; here | @b = weak alias i8, ptr @c | @c = global i8 0", "interposable"),
    ("@a = ifunc void (), ptr @r ; here | declare ptr @r()", "with a body"),
    ("declare internal void @f() ; here", "internal linkage"),
    ("declare void @f(i32 nonnull) ; here", "'nonnull' must be a pointer"),
    ("declare void @f(token) ; here", "only an intrinsic"),
    ("define void @llvm.mine() { ; here | ret void | }", "cannot have a body"),
]  # fmt: skip

VALID = [
    body("ret void | dead: | %n = add i32 %n, %m | %m = add i32 %n, 1 | br label %dead"),
    body("ret void | dead: | phi i32 | ret void"),
    body("e: | br label %b | dead: | br label %b | b: | phi i32 [0, %e], [%n, %dead] | %n = add i32 1, 1 | ret void"),
    body("br label %def | use: | ret i32 %n | def: | %n = add i32 1, 1 | br label %use", "i32"),
    body("e: | br label %l | l: | %n = phi i32 [0, %e], [%n, %l] | br label %l"),
    body(f"{TWO_EDGES} | phi <1 x i8> [zeroinitializer, %e], [<i8 0>, %e] | ret void"),
    body(f"e: | {INVOKE} | ok: | phi i32 [%r, %e], [0, %pad] | ret void | {PAD} | br label %ok"),
    body(f"{INVOKE} | ok: | add i32 %r, 1 | br label %ok | {PAD} | resume i32 0"),
    body(f"{DISPATCH} | h: | %t = catchpad within %s [] | catchret from %t to label %ok"),
    body(f"{INVOKE} | ok: | ret void | pad: | %t = cleanuppad within none [] | cleanupret from %t unwind to caller"),
    body('%r = callbr i32 asm "", "=r,!i"() to label %a [label %b] | a: | ret i32 %r | b: | ret i32 %r', "i32"),
    line("call void @g(i32 1, float %x)"),
    line("bitcast ptr %p to <1 x ptr>"),
    line("bitcast <2 x i32> %v to double"),
    line("load atomic <2 x i32>, ptr %p seq_cst, align 8"),
    line("alloca { <vscale x 1 x i8>, <vscale x 1 x i8> }"),
    line("getelementptr { i8, i8 }, ptr %p, <2 x i32> %v, <2 x i32> <i32 1, i32 1>"),
    "define i8 @f() { | musttail call i8 @f() | ret i8 poison | }",
    "define tailcc void @f(ptr %p) { | musttail call tailcc void %p() | ret void | }",
    "@a = alias i8, ptr @b | @b = alias i8, ptr @c | @c = global ptr @a",
    "@a = available_externally alias i8, ptr @b | @b = available_externally global i8 0",
    "%Opaque = type opaque | @a = external global %Opaque",
]  # fmt: skip


def expand(source):
    return source.replace(" | ", "\n")


@pytest.mark.parametrize(("source", "words"), INVALID, ids=[words for _, words in INVALID])
def test_a_fault_is_reported_at_its_line(source, words):
    with pytest.raises(IRError) as caught:
        verify(parse_module(expand(source), "bad.ll"))
    assert words in caught.value.cause
    assert caught.value.source_line.endswith("; here")


@pytest.mark.parametrize("source", VALID, ids=range(len(VALID)))
def test_odd_but_valid_code_is_accepted(source):
    assert verify(parse_module(expand(source), "good.ll")) is None


def test_llvm_agrees_with_both_lists():
    binding = pytest.importorskip("llvmlite.binding")  # far quicker than a process for each

    def accepts(source):
        # LLVM wants a named type defined before it is used.
        lines = sorted(expand(source).splitlines(), key=lambda line: " = type " not in line)
        try:
            binding.parse_assembly("\n".join(lines), binding.create_context()).verify()
        except RuntimeError:
            return False
        return True

    assert [source for source, _ in INVALID if accepts(source)] == []
    assert [source for source in VALID if not accepts(source)] == []


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "x86_64-pc-windows-msvc"])
def test_compiler_output_is_accepted(llvm, target):
    source = """
    struct Guard { ~Guard(); };
    int risky(int);
    int f(int n, int *total) {
      for (int i = 0; i < n; ++i)
        try { Guard guard; __atomic_fetch_add(total, risky(i), __ATOMIC_RELAXED); }
        catch (int code) { n -= code; }
      return n;
    }
    """
    flags = ["-xc++", "-O1", "-g", "-S", "-emit-llvm", f"--target={target}"]
    module = parse_module(llvm.run("clang-22", *flags, "-", "-o", "-", stdin=source), "f.ll")
    verify(module)
    assert any(i.opcode == "invoke" for f in module.functions for i in f.instructions())


def test_a_long_chain_of_aliases():
    chain = "".join(f"@a{n} = alias i8, ptr @a{n + 1}\n" for n in range(3000))
    verify(parse_module(chain + "@a3000 = global i8 0", "chain.ll"))
    with pytest.raises(IRError, match="cycle"):
        verify(parse_module(chain + "@a3000 = alias i8, ptr @a0", "ring.ll"))


@pytest.fixture
def pair():
    source = "define i8 @f(i8 %a) { | %n = add i8 %a, 1 | ret i8 %n | } | define i8 @g(i8 %b) { | ret i8 %b | }"
    return parse_module(expand(source), "pair.ll").functions


@pytest.mark.parametrize(
    "stray",
    [
        lambda f: f.arguments[0],
        lambda f: f.entry.instructions[0],
        lambda _: BinaryOp("add", ConstantInt(IntType(8), 1), ConstantInt(IntType(8), 1)),
    ],
)
def test_an_edit_that_uses_a_value_from_elsewhere(pair, stray):
    f, g = pair
    g.entry.terminator.set_operand(0, stray(f))
    verify_function(f)
    with pytest.raises(IRError, match=r"pair\.ll:6:1: error: .* not in this function"):
        verify(g.module)


def test_an_edit_that_leaves_a_block_open(pair):
    pair[0].add_block("open")
    with pytest.raises(IRError, match="%open has no terminator"):
        verify_function(pair[0])
