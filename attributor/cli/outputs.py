"""Naming the outputs of `attributor opt` after its inputs, and writing them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attributor.cli.streams import UsageError, make_folder, write_output
from attributor.errors import AttributorError

_FIELD = r"\{(dir|name|stem)\}"
_UNKNOWN_FIELD = rf"(?!{_FIELD})\{{[a-z]+\}}"


class Output(NamedTuple):
    """A file to write. Folders are made only for a name that was derived from an input's."""

    path: str
    is_derived: bool


class Job(NamedTuple):
    """One input, and where its module and its remarks go, if anywhere."""

    input: str
    module: Output | None
    remarks: Output | None


Product = tuple[Output, bytes]


def plan_jobs(inputs: Sequence[str], module: str | None, remarks: str | None) -> list[Job]:
    """A job for each input. Names by which one file would overwrite another are refused."""
    if len(inputs) > 1 and "-" in inputs:
        raise UsageError("standard input cannot be one of several files")
    for flag, name in (("-o", module), ("-pass-remarks-output", remarks)):
        if name and _has_fields(name) and (unknown := re.search(_UNKNOWN_FIELD, name)):
            raise UsageError(f"{flag} knows {{dir}}, {{name}} and {{stem}}, but not {unknown[0]}")
        is_folder = flag == "-o" and _is_folder(name or "")
        if len(inputs) > 1 and name and not is_folder and not _has_fields(name):
            raise UsageError(
                f"{inputs[0]} and {inputs[1]} each need an output: give {flag} "
                + ("a folder, or " if flag == "-o" else "")
                + f"a pattern such as '{{dir}}/{{stem}}.opt.{'ll' if flag == '-o' else 'yaml'}'"
            )
    jobs = [
        Job(
            each,
            None if module is None else _module_output(module, each),
            _output(remarks, each) if remarks else None,
        )
        for each in inputs
    ]
    _check_distinct(jobs)
    return jobs


def save(products: Iterable[Product]) -> None:
    for output, data in products:
        if output.is_derived and (folder := os.path.dirname(output.path)):
            make_folder(folder)
        try:
            write_output(data, output.path)
        except AttributorError as error:
            if not _is_stream(output.path) and os.path.isfile(output.path):
                error.add_note(f"{output.path} is unchanged")
            raise


def refuse_to_overwrite(source: str, output: str, what: str) -> None:
    """Refuse to let an output that is not IR take the place of the module that it is about."""
    if source != "-" and not _is_stream(output):
        if os.path.realpath(output) == os.path.realpath(source):
            raise UsageError(f"{what} would overwrite the module '{source}': name another file")


def _is_stream(name: str) -> bool:
    """Whether it is a device or a pipe, where a write replaces nothing."""
    if name in ("-", "/dev/stdout", "/dev/stderr") or name.startswith("/dev/fd/"):
        return True
    return os.path.exists(name) and not os.path.isfile(name)


def _is_folder(name: str) -> bool:
    return name != "-" and (name.endswith(("/", os.sep)) or os.path.isdir(name))


def _has_fields(name: str) -> bool:
    return re.search(_FIELD, name) is not None


def _module_output(name: str, input: str) -> Output:
    if input == "-" or not _is_folder(name):
        return _output(name, input)
    output = _output(os.path.join(name, "{name}"), input)
    if os.path.realpath(output.path) == os.path.realpath(input):
        raise UsageError(f"-o {name} would replace {input}; to do that, give -o '{{dir}}/{{name}}'")
    return output


def _output(pattern: str, input: str) -> Output:
    if not _has_fields(pattern):
        return Output(pattern, is_derived=False)
    if input == "-":
        raise UsageError(f"standard input has no name to put in '{pattern}'")
    folder, name = os.path.split(input)
    fields = {"dir": folder or ".", "name": name, "stem": os.path.splitext(name)[0]}
    return Output(re.sub(_FIELD, lambda found: fields[found[1]], pattern), is_derived=True)


def _check_distinct(jobs: Sequence[Job]) -> None:
    readers = {os.path.realpath(job.input): job for job in jobs if job.input != "-"}
    writers: dict[str, Job] = {}
    for job in jobs:
        for output in (job.module, job.remarks):
            if output is None or _is_stream(output.path):
                continue
            target = os.path.realpath(output.path)
            if writers.get(target) is job:
                raise UsageError(f"the module and its remarks would both go to {output.path}")
            if target in writers and writers[target].input == job.input:
                raise UsageError(f"{job.input} is given twice")
            if target in writers:
                raise UsageError(
                    f"{output.path} would be written both for {writers[target].input} and for"
                    f" {job.input}; in a pattern, {{dir}} tells folders apart"
                )
            writers[target] = job
            if target in readers and (readers[target] is not job or output is job.remarks):
                raise UsageError(f"an output for {job.input} would replace the input {output.path}")
