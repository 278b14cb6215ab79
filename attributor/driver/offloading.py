"""Our passes on device programs that clang's linker wrapper links.

The wrapper runs twice. The first time it leaves each device program as bitcode, as for a
just-in-time compiler. The second time it gets what our passes made of those, and does not see
the device code of its other inputs.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from attributor.driver import lto
from attributor.driver.pipelines import Choice, Stage
from attributor.driver.processes import output_of, run
from attributor.driver.steps import Step
from attributor.ir.bitcode import assemble, disassemble, is_bitcode

_IMAGE_NAME = re.compile(r"program-(.*)-(sm_\w+|gfx[^.]+)\.\d+\.\w+")
_BUNDLE_NAME = re.compile(r"(?m)^hip\w*-(amdgcn-amd-amdhsa)--(.*)$")
# In LLVM 19 the wrapper runs the passes itself. Later the linker does, and refuses the first flag.
_ONLY_DEAD_CODE = ("--offload-opt=-passes=globaldce", f"--device-linker={lto.ONLY_DEAD_CODE}")
_INPUT = re.compile(rb"!<arch>|!<thin>|BC\xc0\xde|\x7fELF.{12}(\x01\0|\0\x01)", re.DOTALL)
FAT_BINARY_ONLY = "--emit-fatbin-only"
_LLD_DOES_LTO_SINCE = 20  # before, the wrapper ran a pipeline of its own that takes no flags


class _Image(NamedTuple):
    kind: str
    triple: str
    processor: str
    bitcode: bytes


def with_optimised_images(
    wrapper: Step, folder: str, choice: Choice, optimise: Callable[[Stage, str, int, str], None]
) -> Step:
    """The wrapper's step, after `optimise(stage, path, llvm_version, processor)` on each program.

    It is unchanged unless all device code is still bitcode, and is all OpenMP's or all HIP's.
    """
    images = _linked_images(wrapper, folder)
    is_hip = any(image.kind == "hip" for image in images)
    stage = Stage.HIP_DEVICE if is_hip else Stage.OPENMP_LINKED
    if not images or not choice.pipeline(stage):
        return wrapper
    flags = []
    for image in images:
        text, version = disassemble(image.bitcode, wrapper.output or "")
        if is_hip and version < _LLD_DOES_LTO_SINCE:
            return wrapper
        module = Path(folder, f"{image.processor}.ll")
        module.write_bytes(text)
        optimise(stage, str(module), version, image.processor)
        file = module.with_suffix(".bc")
        file.write_bytes(assemble(module.read_bytes(), version, wrapper.output or ""))
        flags.append(_image_flag(image, file, text))
    package = os.path.join(folder, "package")
    output_of([_beside(wrapper, "clang-offload-packager"), *flags, "-o", package])
    wrapper = _with_only(package, wrapper, folder)
    return wrapper.adding(f"--device-linker={lto.NO_PASSES}") if is_hip else wrapper


def _image_flag(image: _Image, file: Path, text: bytes) -> str:
    features = [sign + name for name, sign in re.findall(r":(\w+)([+-])", image.processor)]
    features += [each.decode() for each in re.findall(rb"\+ptx\d+", text)[:1]]
    keys = f"file={file},triple={image.triple},arch={image.processor},kind={image.kind}"
    return f"--image={keys}" + "".join(f",feature={each}" for each in features)


def _linked_images(wrapper: Step, folder: str) -> list[_Image]:
    if wrapper.has("--embed-bitcode", "--override-image=.*", "-r", "--relocatable"):
        return []
    wrapper = wrapper.without("--save-temps").adding("--embed-bitcode")
    if wrapper.has(FAT_BINARY_ONLY):
        return _hip_images(wrapper, folder)
    program, extracted = Path(folder, "program"), Path(folder, "images")
    attempts = (wrapper.writing(str(program)).adding(flag) for flag in _ONLY_DEAD_CODE)
    if all(run(each.words, capture=True).status for each in attempts):
        return []
    extracted.mkdir()
    extract = [_beside(wrapper, "clang-offload-packager"), str(program), "--image=kind=openmp"]
    run(extract, capture=True, cwd=extracted)
    files = sorted(extracted.iterdir())
    others = set(re.findall(rb"__(hip|cuda)RegisterFatBinary\0", program.read_bytes()))
    if others:
        return _hip_images(wrapper, folder) if others == {b"hip"} and not files else []
    named = [(_IMAGE_NAME.fullmatch(each.name), each.read_bytes()) for each in files]
    images = [_Image("openmp", name[1], name[2], data) for name, data in named if name]
    is_whole = len({image.processor for image in images}) == len(files)
    return images if is_whole and all(is_bitcode(image.bitcode) for image in images) else []


def _hip_images(wrapper: Step, folder: str) -> list[_Image]:
    """Each after LLVM's passes, but with its LDS not yet laid out."""
    bundle, member = Path(folder, "bundle"), Path(folder, "member")
    first = wrapper.writing(str(bundle)).without("--device-compiler=.*=-flto-partitions=.*")
    first = first.adding(FAT_BINARY_ONLY, f"--device-linker={lto.NO_LDS_LAYOUT}")
    if run(first.words, capture=True).status or not bundle.exists():
        return []
    bundler = [_beside(wrapper, "clang-offload-bundler"), "--type=o", f"--input={bundle}"]
    images = []
    for name in _BUNDLE_NAME.finditer(output_of([*bundler, "--list"])):
        output_of([*bundler, "--unbundle", f"--targets={name[0]}", f"--output={member}"])
        images.append(_Image("hip", name[1], name[2], member.read_bytes()))
    return images if all(is_bitcode(image.bitcode) for image in images) else []


def _with_only(package: str, wrapper: Step, folder: str) -> Step:
    """The step with the package as its only device code."""
    if wrapper.has(FAT_BINARY_ONLY):  # whose one input is a package, after its output
        at = wrapper.words.index("-o") + 2
        return Step((*wrapper.words[:at], package, *wrapper.words[at + 1 :]))
    carrier = os.path.join(folder, "carrier.o")
    host = "".join(wrapper.matching("--host-triple=.*")).partition("=")[2]
    embed = ["-Xclang", f"-fembed-offload-object={package}"]
    empty = ["-x", "c", os.devnull]
    output_of([_beside(wrapper, "clang"), f"--target={host}", "-c", *embed, *empty, "-o", carrier])
    return _with_hidden_inputs(wrapper, folder).adding(carrier)


def _with_hidden_inputs(wrapper: Step, folder: str) -> Step:
    """With each object and library in a linker script, which the wrapper does not read."""
    words = [wrapper.words[0]]
    for number, (previous, word) in enumerate(pairwise(wrapper.words)):
        is_library = re.fullmatch("-l.+", word)
        if is_library or (previous != "-o" and _may_hold_device_code(word)):
            word = lto.input_script(word, os.path.join(folder, f"{number}.ld"))
        words.append(word)
    return Step(tuple(words))


def _may_hold_device_code(path: str) -> bool:
    """Whether it is an archive, bitcode or a relocatable object."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as stream:
        return _INPUT.match(stream.read(32)) is not None


def _beside(wrapper: Step, tool: str) -> str:
    return os.path.join(os.path.dirname(wrapper.words[0]), tool)
