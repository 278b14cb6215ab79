"""Short ways to run a few lines of IR."""

from attributor import ir
from attributor.interpreter import run

DECLARATIONS = """
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @exit(i32)
declare i32 @putchar(i32)
declare void @throws()
declare i32 @personality(...)
@g = global i32 7
@h = global ptr null
@c = constant i32 3
"""


def run_ir(text, *arguments, externals=None, **options):
    """Run @f of a module in which `|` also ends a line."""
    module = ir.parse_module(DECLARATIONS + text.replace("|", "\n"))
    ir.verify(module)
    externals = {"throws": lambda machine: machine.throw(), **(externals or {})}
    return run(module, "f", arguments, externals=externals, **{"max_steps": 20_000, **options})


def run_body(type, body, **options):
    """Run instructions that end by defining %r, and return it."""
    return run_ir(f"define {type} @f() {{ | {body} | ret {type} %r | }}", **options)


def rule_of(run):
    return run.fault.rule if run.fault else None
