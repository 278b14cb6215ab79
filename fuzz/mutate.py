"""Mutates real modules token by token, and holds the outcomes against LLVM 22.

What LLVM accepts we must accept, and on what we accept no pass may crash.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from random import Random

import outcomes

import attributor
from attributor import ir

# What LLVM still reads and we refuse on purpose.
_EXCUSED = re.compile(r"typed pointers|the limit of|the file is empty")
_DECLARED = re.compile(r"(?m)^declare [^@]*(@[\w.]+)\(")
# A pipeline, and the words of a module that it has work to do on.
_PIPELINES = {
    "attributor": "",
    "internalize,attributor": "define",
    "openmp-opt": "__kmpc_|omp_",
    "openmp-opt-postlink": "__kmpc_target_init",
    "amdgpu-attributor": "amdgcn|amdgpu",
    "amdgpu-lower-module-lds": r"addrspace\(3\) global",
    "hip-direct-launch": "hipLaunch",
    "hipstdpar-interpose-alloc": "hipstdpar",
    "hipstdpar-select-accelerator-code": "amdgpu_kernel",
}
# What the passes read and our verifier does not check, to be put where it makes no sense.
_ATTRIBUTES = [
    *("nonnull", "returned", "noalias", "align 8", "dereferenceable(8)", "range(i7 1, 5)"),
    *("byval(void)", "byval(i8)", "sret(token)", "allocsize(7)", "allocsize(0,9)", "allocptr"),
    *("allocalign", 'allockind("free")', 'allockind("alloc,realloc")', "memory(none)", "readnone"),
    *("captures(none)", "initializes((8, 0))", "nofpclass(nan)", "uwtable(x)", "noreturn(1)"),
    *('"amdgpu-flat-work-group-size"', '"amdgpu-lds-size"="x"', '"target-cpu"', '"llvm.assume"'),
]
_KINDS = ["range", "align", "dereferenceable", "callees", "callback", "dbg", "absolute_symbol"]
_NODES = [
    *("!{}", "!{null}", '!{!"x", !"y"}', "!{i8 1}", "!{i8 1, i64 1}", "!{i64 -1, i64 0}"),
    *("!{ptr null, float 1.0}", "!{!{}}", "!{!{i64 9, i64 9, i1 true}}", "!DIExpression()"),
]


def misplaced(text, random, names):
    """The text with a stray attribute or attachment, or with a function under another's name."""
    match random.randrange(3):
        case 0:
            places = r"(?<=[\w)])(?= [%@][\w.]+[,)])|(?<=call)(?= )|(?<=\))(?= #\d| \{$|$)"
            new = " " + random.choice(_ATTRIBUTES)
        case 1:
            places = r"^(?:.* (?:load|call|global) .*[\w)]$|define .*(?= \{$)|declare(?= ))"
            new = f" !{random.choice(_KINDS)} {random.choice(_NODES)}"
        case _:
            declared = _DECLARED.findall(text) or ["@main"]
            return text.replace(random.choice(declared) + "(", random.choice(names) + "(")
    found = list(re.finditer(places, text, re.MULTILINE))
    if not found:
        return text
    place = random.choice(found)
    comma = "," if "!" in new and not place[0].startswith("de") else ""
    return text[: place.end()] + comma + new + text[place.end() :]


def _llvmlite_accepts(text):
    from llvmlite import binding

    try:
        binding.parse_assembly(text, context=binding.create_context()).verify()
    except (RuntimeError, UnicodeError):
        return False
    return True


class LLVM:
    """llvmlite is asked first since it is cheap, in another process since it may abort."""

    def __init__(self):
        self._worker = ProcessPoolExecutor(1)

    def accepts(self, text):
        try:
            if not self._worker.submit(_llvmlite_accepts, text).result():
                return False
        except BrokenExecutor:
            self._worker = ProcessPoolExecutor(1)
        command = ["opt-22", "-passes=verify", "-disable-output"]
        return subprocess.run(command, input=text.encode(), capture_output=True).returncode == 0


def check(text, llvm, findings, passes):
    """Returns the outcome, for the tally."""
    data, module = text.encode(), None
    with findings.watching(data, "reading"):
        outcome = outcomes.read(data)
        if isinstance(outcome, ir.IRError):
            if not llvm.accepts(text):
                return "refused by both"
            if _EXCUSED.search(outcome.cause):
                return "refused on purpose"
            raise outcomes.Finding(f"LLVM accepts it, and we say: {outcome.cause}")
        outcomes.check_writing(module := outcome)
    if module is None:
        return "finding"
    for pipeline, words in _PIPELINES.items() if passes else ():
        if re.search(words, text):
            with findings.watching(data, pipeline):
                _run(pipeline, text, llvm)
    return "accepted"


def _run(pipeline, text, llvm):
    module = ir.parse_module(text)
    try:
        attributor.run_passes(module, pipeline)
    except ir.EditError:
        raise
    except attributor.AttributorError:  # a refusal in words
        return
    output = module.text()
    if isinstance(error := outcomes.read(output), ir.IRError) and llvm.accepts(text):
        raise outcomes.Finding(f"the output is refused: {error.cause}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("findings", help="the folder for what is found")
    parser.add_argument("modules", nargs="+", type=Path, help="valid modules, as text")
    parser.add_argument("--mutants", type=int, default=5000, help="how many to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-passes", action="store_true", help="only read and write")
    arguments = parser.parse_args()
    texts = [path.read_text("utf-8", "replace") for path in arguments.modules]
    texts = [re.sub(r"(?m)^\s*;.*\n", "", text) for text in texts]
    names = sorted({"@malloc", *_DECLARED.findall("".join(texts))})
    random, llvm, tally = Random(arguments.seed), LLVM(), Counter()
    findings = outcomes.Findings(arguments.findings)
    for _ in range(arguments.mutants):
        text = random.choice(texts)
        if arguments.no_passes or random.random() < 0.5:
            text = outcomes.mutated(text, random)
        else:
            for _ in range(random.randint(1, 3)):
                text = misplaced(text, random, names)
        tally[check(text, llvm, findings, not arguments.no_passes)] += 1
    print(f"{tally.total()} mutants: {dict(tally)}; {len(findings.counts)} kinds of finding")
    return 1 if findings.counts else 0


if __name__ == "__main__":
    sys.exit(main())
