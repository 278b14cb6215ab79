"""`attributor run`: interpret a program, or one function of a module."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import islice

from attributor import ir
from attributor._output import failing_to, write_atomically
from attributor.cli.input import chosen_passes, module_parser, read_input
from attributor.cli.invocation import invocation
from attributor.cli.streams import (
    UsageError,
    complain,
    relay_stderr,
    standard_input,
    warn_of,
    write_output,
    write_stderr,
)
from attributor.interpreter import LAPSES, POISON, UNDEF, Buffer, Machine, Output, Run, show, signed
from attributor.interpreter.machine.api import PROGRAM_STEPS

_MOST_FRAMES = 10
_MOST_THREADS = 1024  # each is a thread of the host
_WORDS = {"poison": POISON, "undef": UNDEF}
_SPELLINGS = {
    ir.IntType: "an integer",
    ir.FloatType: "a number",
    ir.PointerType: "null, @GLOBAL, zeros:SIZE, hex:BYTES or text:STRING",
}


def main(words: list[str]) -> int:
    parser = module_parser("run", "Interpret a module by the language reference.", runs_passes=True)
    parser.add_argument(
        "arguments",
        metavar="ARGUMENT",
        nargs="*",
        default=[],
        help="a word for main; with --function a number, poison, undef, or for a pointer "
        f"{_SPELLINGS[ir.PointerType]}. Put -- before any that starts with a dash",
    )
    parser.flag("f,function", "NAME", "call this function and print its result")
    parser.flag("passes", "A,B", "run these passes on the module first", default="")
    parser.flag("seed", "N", "decides undef, addresses and the schedule", type=int, default=0)
    parser.flag("threads", "N", "call the function on this many threads", type=int, default=1)
    parser.flag("max-steps", "N", "stop after N instructions", type=int, default=PROGRAM_STEPS)
    parser.switch("write-files", "apply the program's changes to files once it has exited")
    parser.switch("pedantic", "do not tolerate stray pointers and wide copies in a program")
    parser.switch("trace", "print every event to standard error")
    options = parser.read(words)
    if options.threads < 1 or options.max_steps < 1:
        raise UsageError("--threads and --max-steps must be at least 1")
    if options.threads > _MOST_THREADS:
        raise UsageError(f"--threads must be at most {_MOST_THREADS}")
    if options.threads > 1 and not options.function:
        raise UsageError("--threads needs --function")

    stages, now = chosen_passes(options.passes), invocation()
    module = read_input(options.file, options)
    warn_of(now.run_passes(module, stages, options, ()).warnings)
    now.begin("run")
    machine = Machine(
        module,
        seed=options.seed,
        threads=options.threads,
        max_steps=options.max_steps,
        record=options.trace,
        stdin=standard_input(),
        environment=os.environ,
        host_files=True,
        on_output=_print_output,
        zero_declared=False,
        lenient=not (options.function or options.pedantic),
    )
    if options.function:
        function = module.function(options.function.removeprefix("@"))
        run = machine.run(function, _arguments(function, options.arguments))
    elif module.symbol("main") is None:
        raise UsageError(f"{module.name} has no @main; name a function with --function")
    else:
        run = machine.run_program([options.file, *options.arguments])

    for event in run.events:
        thread = f"[{event.activation.thread}] " if options.threads > 1 else ""
        write_stderr(f"{thread}{event}")
    _warn_of_lapses(module, run)
    for choice in [each for each in run.choices if each.cause == "failed allocation"][:1]:
        complain("note", f"a request for memory was invalid or beyond the interpreter: {choice}")
    has_finished = run.outcome == "returned" or (run.outcome == "exited" and run.value >= 0)
    _settle_files(machine, options.write_files, has_finished)
    if run.outcome == "returned":
        _print_result(function, run)
        return 0
    return _report_end(module, run)


def _print_output(event: Output) -> None:
    if event.kind == "stdout":
        write_output(event.values[0])
    elif event.kind == "stderr":
        relay_stderr(event.values[0])


def _warn_of_lapses(module: ir.Module, run: Run) -> None:
    for lapse, meaning in LAPSES.items():
        if places := [choice.instruction for choice in run.choices if choice.cause == lapse]:
            count = f" (the first of {len(places)} places)" * (len(places) > 1)
            message = module.error(f"{meaning}{count}; --pedantic holds it to that", at=places[0])
            write_stderr(str(message).replace(": error: ", ": warning: ", 1))


def _settle_files(machine: Machine, is_asked: bool, has_finished: bool) -> None:
    """Apply the changes, or say why not. Removals come last, so a failure loses no renamed file."""
    changes = machine.changed_files
    if is_asked and has_finished:
        for path, contents in sorted(changes.items(), key=lambda change: change[1] is None):
            if contents is None:
                with failing_to("remove", path):
                    os.remove(path)
            else:
                write_atomically(path, contents, machine.permissions_of(path))
    elif changes:
        why = "the program did not finish" if is_asked else "--write-files applies them"
        complain("note", f"the changes to {', '.join(changes)} were not saved: {why}")


def _arguments(function: ir.Function, words: Sequence[str]) -> list[object]:
    if len(words) != len(function.arguments):
        raise UsageError(
            f"{function.reference} has type {function.function_type}, "
            f"so it takes {len(function.arguments)} and not {len(words)} arguments"
        )
    values = []
    for argument, word in zip(function.arguments, words, strict=True):
        try:
            values.append(_WORDS.get(word) or _parsed(word, argument.type))
        except ValueError:
            wanted = _SPELLINGS.get(type(argument.type), "poison or undef")
            raise UsageError(
                f"argument {argument.index} has type {argument.type}: give {wanted}, not '{word}'"
            ) from None
    return values


def _parsed(word: str, type: ir.Type) -> object:
    kind, _, rest = word.partition(":")
    match type:
        case ir.IntType(bits):
            value = int({"true": "1", "false": "0"}.get(word, word), 0)
            if -(1 << bits - 1) <= value < 1 << bits:
                return value
        case ir.FloatType():
            return float(word)
        case ir.PointerType() if word == "null" or word.startswith("@"):
            return None if word == "null" else word
        case ir.PointerType() if kind == "zeros" and re.fullmatch(r"\d{1,8}", rest):
            return Buffer(bytes(int(rest)))
        case ir.PointerType() if kind in ("hex", "text"):
            return Buffer(bytes.fromhex(rest) if kind == "hex" else os.fsencode(rest) + b"\0")
    raise ValueError(word)


def _print_result(function: ir.Function, run: Run) -> None:
    type = function.return_type
    for thread, value in enumerate(run.values):
        if isinstance(type, ir.IntType) and type.bits > 1 and isinstance(value, int):
            value = signed(value, type.bits)
        if value is not None:
            write_output(f"thread {thread}: " * (len(run.values) > 1) + f"{type} {show(value)}\n")
    for index, cells in enumerate(run.buffers):
        spelled = (f"{cell:02x}" if isinstance(cell, int) else "??" for cell in cells)
        write_output(f"buffer{index}: {' '.join(spelled) or 'empty'}\n")
    for choice in run.choices[:1]:
        complain("note", f"another seed may give another result: {choice}")


def _report_end(module: ir.Module, run: Run) -> int:
    if run.outcome == "exited":  # a signal's number is negative, and a shell adds 128 to it
        return int(run.value if run.value >= 0 else 128 - run.value)
    if (fault := run.fault) is None:
        if run.outcome == "unwound":
            complain("error", "an exception was not caught")
        elif run.diverges:
            complain("error", "the program never ends")
        else:
            complain("error", f"out of steps, or calls too deep, after {run.steps} steps")
        return 1
    what = f"undefined behaviour ({fault.rule})" if run.outcome == "undefined" else run.outcome
    at = fault.instruction or (fault.activation.function if fault.activation else None)
    complain("error", str(module.error(f"{what}: {fault.detail}", at=at)))
    instruction = fault.instruction
    for activation in islice(fault.activation.stack(), _MOST_FRAMES) if fault.activation else ():
        is_inside = instruction is not None and instruction.function is activation.function
        source = instruction.location if instruction and is_inside else None
        complain("note", f"in {activation.function.reference}" + f" at {source}" * bool(source))
        instruction = activation.call
    return 1
