"""Plant 25 bugs in lz4, Lua and zstd, and count those that `attributor find` reports.

    EXTRA=-g benchmarks/programs/build OUT benchmarks/programs/{lz4,lua,zstd}
    python benchmarks/planted_bugs.py OUT [PROGRAM ...]

All bugs of a program are planted at once, in a copy of its sources. One is found if a finding of
its rule passes through its function, and none does without the bugs. The line numbers are those of
lz4 1.9.4, Lua 5.4.4 and zstd 1.5.4.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).resolve().parent / "programs"
DELETE = None
LOCK, UNLOCK = "pthread_mutex_lock(&planted);", "pthread_mutex_unlock(&planted);"
PRELUDE = """#include <pthread.h>
static pthread_mutex_t planted = PTHREAD_MUTEX_INITIALIZER;
extern char *getenv(const char *);
extern int atoi(const char *);
"""


class Bug(NamedTuple):
    """`edits` has, for some lines of the file, the code to add at the end of the line."""

    rule: str
    function: str
    file: str
    edits: dict[int, str | None]


_FRAME, _AUXILIARY = "lib/lz4frame.c", "src/lauxlib.c"
_COVER, _FAST_COVER = "lib/dictBuilder/cover.c", "lib/dictBuilder/fastcover.c"
_DECOMPRESS = "lib/decompress/zstd_decompress.c"
# fmt: off
BUGS = {
    "lz4": [
        Bug("leak", "LZ4F_createCDict_advanced", _FRAME, {575: DELETE}),
        Bug("leak", "LZ4F_compressFrame", _FRAME, {511: DELETE}),
        Bug("use-after-free", "LZ4F_freeDecompressionContext", _FRAME,
            {1266: "result = dctx->dStage;"}),
        Bug("use-after-free", "LZ4_compress_HC", "lib/lz4hc.c",
            {970: "LZ4_setCompressionLevel(statePtr, 1);"}),
        Bug("double-free", "LZ4F_createCDict_advanced", _FRAME, {549: "LZ4F_free(cdict, cmem);"}),
        Bug("double-free", "LZ4F_freeCompressionContext", _FRAME,
            {623: "LZ4F_free(cctxPtr->tmpBuff, cctxPtr->cmem);"}),
        Bug("lock", "LZ4F_createDecompressionContext", _FRAME, {1255: LOCK}),
    ],
    "lua": [
        Bug("taint", "print_usage", "src/lua.c", {84: "fprintf(stderr, badoption);"}),
        Bug("taint", "dostring", "src/lua.c", {205: "system(s);"}),
        Bug("taint", "dofile", _AUXILIARY, {787: "printf(filename);"}),
        Bug("taint", "skipcomment", _AUXILIARY, {792: "memcpy(lf.buff, mode, c);"}),
        Bug("file", "skipBOM", _AUXILIARY, {802: "skipBOM(&lf);"}),
        Bug("file", "getF", _AUXILIARY, {727: "if (*size == 0) fclose(lf->f);"}),
        Bug("file", "test_eof", "src/liolib.c", {513: "if (c == EOF) fclose(f);"}),
        Bug("lock", "readdigits", "src/liolib.c",
            {485: LOCK, 465: LOCK + UNLOCK, 500: UNLOCK}),
        Bug("use-after-free", "luaH_free", "src/ltable.c", {639: "freehash(L, t);"}),
        Bug("double-free", "luaE_freethread", "src/lstate.c", {323: "luaM_free(L, l);"}),
    ],
    "zstd": [
        Bug("taint", "ZSTD_decompress", _DECOMPRESS,
            {1180: 'ZSTD_freeDDict(ZSTD_createDDict(src, atoi(getenv("SIZE"))));'}),
        Bug("lock", "ZSTD_decompress", _DECOMPRESS, {325: UNLOCK, 1181: LOCK, 1182: UNLOCK}),
        Bug("leak", "ZDICT_trainFromBuffer_cover", _COVER, {789: DELETE}),
        Bug("leak", "FASTCOVER_ctx_init", _FAST_COVER, {275: DELETE}),
        Bug("leak", "ZDICT_analyzeEntropy", "lib/dictBuilder/zdict.c", {833: DELETE}),
        Bug("use-after-free", "COVER_tryParameters", _COVER,
            {1116: "COVER_best_wait(data->best);"}),
        Bug("use-after-free", "FASTCOVER_buildDictionary", _FAST_COVER,
            {599: "free(segmentFreqs);", 611: DELETE}),
        Bug("double-free", "COVER_dictSelectionFree", _COVER,
            {1118: "COVER_dictSelectionFree(selection);"}),
    ],
}
# fmt: on

# The recipe's own download is replaced by nothing, since the sources are there.
_BUILD = """set -e
debian_source() { :; }
HERE=$1; . "$HERE/recipe"
for file in $FILES; do
  clang-22 -g -O2 -Xclang -disable-llvm-passes -w -I"$HERE/.." $FLAGS -S -emit-llvm \
    $(case " $2 " in *" $file "*) echo -include planted.h;; esac) \
    "$file" -o "ir/$(basename "$file").ll"
done
llvm-link-22 -S ir/*.ll -o "$3"
"""


def plant(folder: Path, name: str) -> Path:
    """Build a copy of the program with its bugs, and give the module."""
    copy, module = folder / f"{name}-planted", folder / f"{name}-planted.ll"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(folder / name, copy, symlinks=True)
    (copy / "planted.h").write_text(PRELUDE)
    for bug in BUGS[name]:
        lines = (copy / bug.file).read_text().split("\n")
        for number, code in bug.edits.items():
            lines[number - 1] = "" if code is DELETE else f"{lines[number - 1]} {code}"
        (copy / bug.file).write_text("\n".join(lines))
    edited = " ".join(bug.file for bug in BUGS[name])
    subprocess.run(
        ["bash", "-c", _BUILD, "-", PROGRAMS / name, edited, module], cwd=copy, check=True
    )
    return module


def reported(module: Path) -> set[tuple[str, str]]:
    """The rule of each finding, with each function that its path passes through."""
    command = [sys.executable, "-m", "attributor", "find", module, "--sarif", "-"]
    command += ["--whole-program"] * module.name.startswith("lua")  # the others are libraries
    done = subprocess.run(command, stdout=subprocess.PIPE)
    return {
        (result["ruleId"], step["location"]["logicalLocations"][0]["name"])
        for result in json.loads(done.stdout)["runs"][0]["results"]
        for step in result["codeFlows"][0]["threadFlows"][0]["locations"]
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("programs", nargs="*", default=list(BUGS))
    options = parser.parse_args()
    folder, verdicts = options.folder.resolve(), []
    for name in options.programs:
        new = reported(plant(folder, name)) - reported(folder / f"{name}.ll")
        for bug in BUGS[name]:
            verdicts.append((bug.rule, bug.function) in new)
            print(f"{'found ' if verdicts[-1] else 'MISSED'} {name:4} {bug.rule:14} {bug.function}")
    print(f"found {sum(verdicts)} of {len(verdicts)}")


if __name__ == "__main__":
    main()
