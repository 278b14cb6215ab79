"""Our passes on OpenMP device code once the link has put the device runtime in it.

Clang's linker wrapper runs twice. The first time it leaves each device program as bitcode, as for
a just-in-time compiler. The second time it gets what our passes made of those, and does not see
the device code of its other inputs.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from attributor.driver.lto import input_script
from attributor.driver.processes import output_of, run
from attributor.driver.steps import Step
from attributor.ir.bitcode import assemble, disassemble, is_bitcode

_IMAGE_NAME = re.compile(r"program-(.*)-(sm_\w+|gfx[^.]+)\.\d+\.\w+")
_INPUT = re.compile(rb"!<arch>|!<thin>|BC\xc0\xde|\x7fELF.{12}(\x01\0|\0\x01)", re.DOTALL)


def with_optimised_images(
    wrapper: Step, folder: str, optimise: Callable[[str, int, str], None]
) -> Step:
    """The wrapper's step, after `optimise(path, llvm_version, processor)` on each device program.

    It is unchanged unless all device code is OpenMP's and is still bitcode.
    """
    images = []
    for (triple, processor), bitcode in _linked_modules(wrapper, folder).items():
        text, version = disassemble(bitcode, wrapper.output or "")
        module = Path(folder, f"{processor}.ll")
        module.write_bytes(text)
        optimise(str(module), version, processor)
        image = module.with_suffix(".bc")
        image.write_bytes(assemble(module.read_bytes(), version, wrapper.output or ""))
        features = [sign + name for name, sign in re.findall(r":(\w+)([+-])", processor)]
        features += [each.decode() for each in re.findall(rb"\+ptx\d+", text)[:1]]
        keys = [f"file={image}", f"triple={triple}", f"arch={processor}", "kind=openmp"]
        images.append("--image=" + ",".join(keys + [f"feature={each}" for each in features]))
    if not images:
        return wrapper
    package, carrier = os.path.join(folder, "package"), os.path.join(folder, "carrier.o")
    output_of([_beside(wrapper, "clang-offload-packager"), *images, "-o", package])
    host = "".join(wrapper.matching("--host-triple=.*")).partition("=")[2]
    embed = ["-Xclang", f"-fembed-offload-object={package}"]
    empty = ["-x", "c", os.devnull]
    output_of([_beside(wrapper, "clang"), f"--target={host}", "-c", *embed, *empty, "-o", carrier])
    return _with_hidden_inputs(wrapper, folder).adding(carrier)


def _linked_modules(wrapper: Step, folder: str) -> dict[tuple[str, str], bytes]:
    """Each device program, by its triple and its processor."""
    if wrapper.has("--embed-bitcode", "--override-image=.*", "-r", "--relocatable"):
        return {}
    program, images = Path(folder, "program"), Path(folder, "images")
    first = wrapper.without("--save-temps").writing(str(program)).adding("--embed-bitcode")
    if run(first.adding("--device-linker=--lto-newpm-passes=globaldce").words, capture=True).status:
        return {}
    if re.search(rb"__(hip|cuda)RegisterFatBinary\0", program.read_bytes()):
        return {}
    images.mkdir()
    extract = [_beside(wrapper, "clang-offload-packager"), str(program), "--image=kind=openmp"]
    run(extract, capture=True, cwd=images)
    found = [(_IMAGE_NAME.fullmatch(each.name), each.read_bytes()) for each in images.iterdir()]
    modules = {(name[1], name[2]): image for name, image in found if name and is_bitcode(image)}
    return dict(sorted(modules.items())) if len(modules) == len(found) else {}


def _with_hidden_inputs(wrapper: Step, folder: str) -> Step:
    """With each object and library in a linker script, which the wrapper does not read."""
    words = [wrapper.words[0]]
    for number, (previous, word) in enumerate(pairwise(wrapper.words)):
        is_library = re.fullmatch("-l.+", word)
        if is_library or (previous != "-o" and _may_hold_device_code(word)):
            word = input_script(word, os.path.join(folder, f"{number}.ld"))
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
