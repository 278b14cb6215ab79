"""Can what a source returns reach a sink? Try `attributor find --load examples/taint.py`."""

from attributor.dataflow import Report, Then
from attributor.dataflow.llvm import PathAnalysis, library_name, pointee, points_at

SOURCES, SINKS, COPIES = {"getenv"}, {"system", "popen"}, {"strcpy", "strcat"}


class Taint(PathAnalysis):
    def seeds(self, q, call, callee):
        if library_name(callee) in SOURCES:
            for path in pointee(q, call, call):
                yield Then(path, "a source returns it")

    def flow(self, q, instruction, callee, fact):
        name, operands = library_name(callee), instruction.operands
        if name in SINKS and points_at(q, instruction, operands[0], fact):
            yield Report("taint", f"the environment reaches {name}")
        if name in COPIES and points_at(q, instruction, operands[1], fact):
            yield from pointee(q, instruction, operands[0])
        yield from super().flow(q, instruction, callee, fact)


taint = Taint("taint", {"taint": "The environment reaches a command."})
