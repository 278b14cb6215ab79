"""Print a synthetic LLVM IR module of a chosen family and size, the same on every run."""

import argparse
import signal
from collections.abc import Iterator
from random import Random

Lines = Iterator[str]
AMDGPU = 'target datalayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1"\n'
AMDGPU += 'target triple = "amdgcn-amd-amdhsa"'


def define(head: str, *body: str) -> str:
    lines = (line if line.endswith(":") else f"  {line}" for line in body)
    return "\n".join([f"\ndefine {head} {{", "entry:", *lines, "}"])


def later_callees(rng: Random, i: int, n: int, reach: int) -> list[int]:
    """Up to two callees of function i among the next `reach`, so the graph is acyclic."""
    window = range(i + 1, min(n, i + 1 + reach))
    return rng.sample(window, min(2, len(window)))


def flat_slot(name: str, kind: str) -> list[str]:
    cast = f"%{name} = addrspacecast ptr addrspace(5) %{name}.5 to ptr"
    return [f"%{name}.5 = alloca {kind}, addrspace(5)", cast]


def chain(n: int, rng: Random) -> Lines:
    """N nested calls: every function returns 42, only writes %p and does not capture it."""
    for i in range(n - 1):
        yield define(f"i32 @f{i}(ptr %p)", f"%r = call i32 @f{i + 1}(ptr %p)", "ret i32 %r")
    yield define(f"i32 @f{n - 1}(ptr %p)", "store i32 1, ptr %p", "ret i32 42")


def ring(n: int, rng: Random) -> Lines:
    """One cycle of N functions: %k is 7; all are nounwind, only write %p and do not capture it."""
    body = ["%r = call i32 @f0(ptr %p, i32 7, i32 %n)", "ret i32 %r"]
    yield define("i32 @root(ptr %p, i32 %n)", *body)
    for i in range(n):
        yield define(
            f"internal i32 @f{i}(ptr %p, i32 %k, i32 %n)",
            "%stop = icmp eq i32 %n, 0",
            "br i1 %stop, label %done, label %again",
            "again:",
            "%m = sub i32 %n, 1",
            f"%r = call i32 @f{(i + 1) % n}(ptr %p, i32 %k, i32 %m)",
            "ret i32 %r",
            "done:",
            *(["store i32 %k, ptr %p"] if i == n - 1 else []),
            "ret i32 %k",
        )


def web(n: int, rng: Random) -> Lines:
    """N functions with loops and random calls: nounwind and nosync unless they reach @opaque."""
    yield "declare void @opaque(ptr)"
    yield from (f"@g{i} = internal global i32 0" for i in range(n // 10 + 1))
    called: set[int] = set()
    for i in range(n):
        callees = later_callees(rng, i, n, n)
        if i and rng.random() < 0.03:
            callees.append(rng.randrange(max(0, i - 5), i))
        linkage = "internal " if i in called and rng.random() < 0.9 else ""
        called.update(callees)
        work, value, g = [], "%sum", f"@g{rng.randrange(n // 10 + 1)}"
        for j, callee in enumerate(callees):
            args = f"ptr {rng.choice(['%p', '%p', '%slot', '%q'])}, "
            args += f"i32 {rng.choice(['%n', '%n', '%v', '16'])}"
            work += [f"%c{j} = call i32 @f{callee}({args})", f"%x{j} = xor i32 {value}, %c{j}"]
            value = f"%x{j}"
        effects = [f"store i32 {value}, ptr {to}" for to in ("%q", "%slot", g)]
        work += rng.choices([*effects, "call void @opaque(ptr %p)"], [35, 50, 13, 2])
        yield define(
            f"{linkage}i32 @f{i}(ptr %p, i32 %n)",
            "%slot = alloca [16 x i32]",
            "store i32 %n, ptr %slot",
            "br label %loop",
            "loop:",
            "%i = phi i32 [ 0, %entry ], [ %next, %loop ]",
            "%acc = phi i32 [ 0, %entry ], [ %sum, %loop ]",
            "%at = and i32 %i, 7",
            "%q = getelementptr i32, ptr %p, i32 %at",
            "%v = load i32, ptr %q",
            "%sum = add i32 %acc, %v",
            "%next = add nsw i32 %i, 1",
            "%more = icmp slt i32 %next, %n",
            "br i1 %more, label %loop, label %test",
            "test:",
            f"%w = load i32, ptr {g if rng.random() < 0.2 else '%p'}",
            "%big = icmp sgt i32 %sum, %w",
            "br i1 %big, label %work, label %exit",
            "work:",
            *work,
            "br label %exit",
            "exit:",
            f"%r = phi i32 [ %sum, %test ], [ {value}, %work ]",
            "%s = load i32, ptr %slot",
            "%out = add i32 %r, %s",
            "ret i32 %out",
        )


def cfg(n: int, rng: Random) -> Lines:
    """One function of N blocks in diamonds: it returns 7, only reads %p and only writes %out."""
    body, x, k = ["%slot = alloca i32", "store i32 0, ptr %slot"], "%n", "7"
    for i in range(max(1, n // 3)):
        body += [
            f"%c{i} = icmp ult i32 {x}, {rng.randrange(1, 1 << 30)}",
            f"br i1 %c{i}, label %left{i}, label %right{i}",
            f"left{i}:",
            f"%q{i} = getelementptr i32, ptr %p, i64 {i}",
            f"%l{i} = load i32, ptr %q{i}",
            f"br label %join{i}",
            f"right{i}:",
            f"%r{i} = mul i32 {x}, {rng.randrange(3, 99, 2)}",
            *([f"store i32 %r{i}, ptr %slot"] if i % 8 == 0 else []),
            f"br label %join{i}",
            f"join{i}:",
            f"%x{i} = phi i32 [ %l{i}, %left{i} ], [ %r{i}, %right{i} ]",
            f"%k{i} = phi i32 [ {k}, %left{i} ], [ 7, %right{i} ]",
        ]
        x, k = f"%x{i}", f"%k{i}"
    body += ["%s = load i32, ptr %slot", f"%t = add i32 %s, {x}", "store i32 %t, ptr %out"]
    yield define("i32 @f(ptr %p, ptr %out, i32 %n)", *body, f"ret i32 {k}")


def stores(n: int, rng: Random) -> Lines:
    """One function with N stores to one array, any of which may be read: it returns 7."""
    body, total = [f"%array = alloca [{n} x i32]", "store i32 7, ptr %array"], "%x"
    for i in range(1, n):
        value = total if i % 4 == 0 else rng.randrange(1000)
        body += [f"%q{i} = getelementptr inbounds i32, ptr %array, i64 {i}"]
        body += [f"store i32 {value}, ptr %q{i}"]
        if i % 10 == 0:
            body += [f"%l{i} = load i32, ptr %q{rng.randint(1, i)}"]
            body += [f"%t{i} = xor i32 {total}, %l{i}"]
            total = f"%t{i}"
    body += ["%any = getelementptr inbounds i32, ptr %array, i64 %k", "%v = load i32, ptr %any"]
    body += [f"%t = add i32 %v, {total}", "store i32 %t, ptr %out", "%r = load i32, ptr %array"]
    yield define("i32 @f(ptr %out, i32 %x, i64 %k)", *body, "ret i32 %r")


def switch(n: int, rng: Random) -> Lines:
    """One switch of N live cases: it returns 7, only reads %p and only writes %out."""
    cases = [f"  i32 {3 * i}, label %case{i}" for i in range(n)]
    body = ["%slot = alloca i32", "store i32 0, ptr %slot", "switch i32 %x, label %join ["]
    body += [*cases, "]"]
    for i in range(n):
        body += [
            f"case{i}:",
            f"%q{i} = getelementptr i32, ptr %p, i64 {i}",
            f"%l{i} = load i32, ptr %q{i}",
            f"%v{i} = add i32 %l{i}, {rng.randrange(1, 1000)}",
            *([f"store i32 %l{i}, ptr %slot"] if i % 8 == 0 else []),
            "br label %join",
        ]
    body += [
        "join:",
        "%v = phi i32 [ 0, %entry ]" + "".join(f", [ %v{i}, %case{i} ]" for i in range(n)),
        "%k = phi i32 [ 7, %entry ]" + "".join(f", [ 7, %case{i} ]" for i in range(n)),
    ]
    body += ["%s = load i32, ptr %slot", "%t = add i32 %s, %v", "store i32 %t, ptr %out"]
    yield define("i32 @f(ptr %p, ptr %out, i32 %x)", *body, "ret i32 %k")


def callers(n: int, rng: Random) -> Lines:
    """One function with N callers: %k is 7, so all return 7; none captures its pointer."""
    body = ["%v = load i32, ptr %p", "%w = add i32 %v, %n", "store i32 %w, ptr %p", "ret i32 %k"]
    yield define("internal i32 @callee(ptr %p, i32 %k, i32 %n)", *body)
    for i in range(n):
        yield define(
            f"i32 @f{i}(ptr %p)",
            "%slot = alloca i32",
            "%v = load i32, ptr %p",
            "store i32 %v, ptr %slot",
            f"%r = call i32 @callee(ptr %slot, i32 7, i32 {rng.randrange(1000)})",
            "%w = load i32, ptr %slot",
            "store i32 %w, ptr %p",
            "ret i32 %r",
        )


def lds(n: int, rng: Random) -> Lines:
    """N kernels and N helpers, some indirect: a kernel's frame holds all the LDS it can reach."""
    yield AMDGPU
    shared = [f"@v{i}" for i in range(min(n, 64))]  # Bounded, so the output stays linear in n.
    for name in shared + [f"@own{i}" for i in range(n)]:
        size, align = rng.randint(1, 16), rng.choice([4, 8, 16])
        yield f"{name} = internal addrspace(3) global [{size} x i32] poison, align {align}"
    taken = [f"ptr @h{i}" for i in range(n - 1, -1, -8)[:4]]
    yield f"@targets = addrspace(1) constant [{len(taken)} x ptr] [{', '.join(taken)}]"
    for i in range(n):
        store = f"store i32 {i}, ptr addrspace(3)"
        calls = [f"call void @h{j}()" for j in later_callees(rng, i, min(n, i - i % 8 + 8), 8)]
        yield define(f"internal void @h{i}()", f"{store} {rng.choice(shared)}", *calls, "ret void")
        calls = [f"call void @h{j}()" for j in (i, rng.randrange(n))]
        calls += ["call void %fn()"] if i % 10 == 0 else []
        yield define(f"amdgpu_kernel void @k{i}(ptr %fn)", f"{store} @own{i}", *calls, "ret void")


def hostcall(n: int, rng: Random) -> Lines:
    """N kernels over helpers N deep: all but the first tenth are amdgpu-no-hostcall-ptr."""
    yield AMDGPU
    yield "declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()"
    for name, offset in (("hostcall", 80), ("groupsize", 12)):
        yield define(
            f"internal void @{name}(ptr %p)",
            "%args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()",
            f"%at = getelementptr i8, ptr addrspace(4) %args, i64 {offset}",
            "%v = load i32, ptr addrspace(4) %at",
            "store i32 %v, ptr %p",
            "ret void",
        )
    loud = max(1, n // 10)  # Helpers below this index, and no others, reach @hostcall.
    for i in range(n):
        callees = [f"h{j}" for j in sorted({i + 1, *later_callees(rng, i, n, 8)}) if j < n]
        callees += ["hostcall"] * (i == loud - 1) + ["groupsize"] * (i == n - 1)
        calls = [f"call void @{callee}(ptr %p)" for callee in callees]
        yield define(f"internal void @h{i}(ptr %p)", f"store i32 {i}, ptr %p", *calls, "ret void")
        body = ["%p = addrspacecast ptr addrspace(1) %out to ptr", f"call void @h{i}(ptr %p)"]
        yield define(f"amdgpu_kernel void @k{i}(ptr addrspace(1) %out)", *body, "ret void")
    yield '\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}'


def omp(n: int, rng: Random) -> Lines:
    """N generic kernels: every %x leaves the heap; the 3 in 4 without @opaque become SPMD."""
    flat = "ptr addrspacecast (ptr addrspace(1) @{} to ptr)".format
    loc, helpers = flat("loc"), n // 4 + 1
    yield f"""{AMDGPU}
%Ident = type {{ i32, i32, i32, i32, ptr }}
%Config = type {{ i8, i8, i8, i32, i32, i32, i32, i32, i32 }}
%Env = type {{ %Config, ptr, ptr }}
@loc = private addrspace(1) constant %Ident {{ i32 0, i32 2, i32 0, i32 0, ptr null }}
declare void @opaque()
declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_target_deinit()
declare i32 @__kmpc_global_thread_num(ptr) nounwind
declare noalias ptr @__kmpc_alloc_shared(i64) nosync nounwind allocsize(0)
declare void @__kmpc_free_shared(ptr allocptr captures(none), i64) nosync nounwind
declare void @__kmpc_get_shared_variables(ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)"""
    for i in range(helpers):
        body = ["%v = load i32, ptr %p", f"%w = add i32 %v, {i + 1}", "ret i32 %w"]
        yield define(f"internal i32 @use{i}(ptr %p) #1", *body)
        yield define(
            f"internal void @region{i}(ptr noalias %tid, ptr noalias %bound, ptr %p) #1",
            "%t = load i32, ptr %tid",
            "%q = getelementptr i32, ptr %p, i32 %t",
            f"%v = call i32 @use{rng.randrange(helpers)}(ptr %q)",
            "store i32 %v, ptr %q",
            "ret void",
        )
        yield define(
            f"internal void @wrapper{i}(i16 zeroext %level, i32 %t) #1",
            *flat_slot("tid", "i32"),
            *flat_slot("zero", "i32"),
            *flat_slot("shared", "ptr"),
            "store i32 %t, ptr %tid",
            "store i32 0, ptr %zero",
            "call void @__kmpc_get_shared_variables(ptr %shared)",
            "%args = load ptr, ptr %shared",
            "%p = load ptr, ptr %args",
            f"call void @region{i}(ptr %tid, ptr %zero, ptr %p)",
            "ret void",
        )
        yield define(
            f"internal void @fork{i}(ptr %p) #1",
            *flat_slot("args", "[1 x ptr]"),
            "store ptr %p, ptr %args",
            f"%t = call i32 @__kmpc_global_thread_num({loc})",
            f"call void @__kmpc_parallel_60({loc}, i32 %t, i32 1, i32 -1, i32 -1,"
            f" ptr @region{i}, ptr @wrapper{i}, ptr %args, i64 1, i32 0)",
            "ret void",
        )
    for i in range(n):
        config = "%Config { i8 1, i8 1, i8 1, i32 1, i32 256, i32 0, i32 0, i32 0, i32 0 }"
        env = f"%Env {{ {config}, {loc}, {flat(f'k{i}_dynamic_environment')} }}"
        yield f"\n@k{i}_dynamic_environment = weak_odr protected addrspace(1) global i16 0"
        yield f"@k{i}_kernel_environment = weak_odr protected addrspace(1) constant {env}"
        yield define(
            f"weak_odr protected amdgpu_kernel void @k{i}(ptr noalias %launch, ptr %p) #0",
            f"%id = call i32 @__kmpc_target_init({flat(f'k{i}_kernel_environment')}, ptr %launch)",
            "%main = icmp eq i32 %id, -1",
            "br i1 %main, label %user, label %exit",
            "user:",
            "%x = call align 16 ptr @__kmpc_alloc_shared(i64 4)",
            "store i32 1, ptr %x",
            f"%v = call i32 @use{rng.randrange(helpers)}(ptr %x)",
            "store i32 %v, ptr %p",
            *(["call void @opaque()"] if i % 4 == 3 else []),
            *(f"call void @fork{j}(ptr %p)" for j in (i % helpers, rng.randrange(helpers))),
            "call void @__kmpc_free_shared(ptr %x, i64 4)",
            "call void @__kmpc_target_deinit()",
            "br label %exit",
            "exit:",
            "ret void",
        )
    yield """
attributes #0 = { convergent norecurse nounwind "kernel" "omp_target_thread_limit"="256" }
attributes #1 = { convergent norecurse nounwind }
!llvm.module.flags = !{!0, !1}
!0 = !{i32 7, !"openmp", i32 51}
!1 = !{i32 7, !"openmp-device", i32 51}"""


PASSES = {lds: "amdgpu-lower-module-lds", hostcall: "amdgpu-attributor", omp: "openmp-opt"}
FAMILIES = {
    family.__name__: family
    for family in (chain, ring, web, cfg, lds, hostcall, omp, stores, switch, callers)
}


def pass_of(family: str) -> str:
    return PASSES.get(FAMILIES.get(family), "attributor")


def generate(family: str, size: int) -> str:
    return "\n".join(FAMILIES[family](size, Random(1))) + "\n"


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", nargs="?", choices=FAMILIES)
    parser.add_argument("n", nargs="?", type=int, default=0, metavar="N", help="size, at least 1")
    parser.add_argument("--list", action="store_true", help="describe the families")
    args = parser.parse_args()
    if args.list:
        for name, family in FAMILIES.items():
            print(name, pass_of(name), family.__doc__, sep="\t")
    elif args.family and args.n >= 1:
        print(generate(args.family, args.n), end="")
    else:
        parser.error("give a family and a size of at least 1, or --list")


if __name__ == "__main__":
    main()
