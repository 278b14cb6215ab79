"""What both harnesses demand of an input, and how they mutate one and keep what they find."""

import hashlib
import re
import resource
import signal
import traceback
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from attributor import ir

SECONDS = 20
MEMORY_BYTES = 3 << 30
_TOKEN = re.compile(r'"[^"\n]*"|[%@!#$]?[-\w.$]+:?|\S')
_NUMBERS = ["0", "1", "-1", "2", "3", "7", "64", "255", "4000000000", "18446744073709551615"]
_TYPES = [
    *("i1", "i7", "i64", "i128", "i8388607", "half", "x86_fp80", "ptr", "ptr addrspace(3)"),
    *("void", "token", "label", "metadata", "{}", "[0 x i8]", "[4000000000 x i8]"),
    *("<2 x ptr>", "<vscale x 1 x i32>", 'target("t")'),
]
_VALUES = ["undef", "poison", "null", "zeroinitializer", "none", "true"]


class Finding(Exception):
    """An outcome that is neither a module nor a located error."""


def read(data):
    """The verified module, or the located error that the input gets."""
    try:
        module = ir.parse_module(data)
        ir.verify(module)
    except ir.IRError as error:
        if error.line is None or not str(error):
            raise Finding(f"an error with no place: {error.cause}") from error
        return error
    return module


def require_readable(text, what):
    if isinstance(error := read(text), ir.IRError):
        raise Finding(f"{what} is refused: {error.cause}")


def check_writing(module):
    """Both ways of writing give text that reads again. This edits the module."""
    require_readable(module.text(reprint=True), "the reprinted module")
    for function in module.functions:
        function.attributes = function.attributes.with_("cold")
        for instruction in function.instructions():
            if isinstance(instruction, ir.Call):
                instruction.attributes = instruction.attributes.with_("cold")
    require_readable(module.text(), "the edited module")


def mutated(text, random):
    """The text with one token dropped, repeated, replaced, swapped or glued to the next."""
    tokens = list(_TOKEN.finditer(text))
    if len(tokens) < 2:
        return text
    at = random.randrange(len(tokens) - 1)
    token, following = tokens[at : at + 2]
    word, end = token[0], token.end()
    match random.randrange(12):
        case 0:
            new = ""
        case 1:
            new = f"{word} {word}"
        case 2:
            new, end = f"{following[0]} {word}", following.end()
        case 3:
            new, end = word, following.start()
        case 4:
            new = f"{random.choice(tokens)[0]} {word}"
        case 5:
            new = random.choice(tokens)[0]
        case 6 | 7 if word in _TYPES or re.fullmatch(r"i\d+", word):
            return re.sub(rf"(?<![\w.%@]){re.escape(word)}\b", random.choice(_TYPES), text)
        case 8 | 9 if _kind(word) in "%@0":
            new = random.choice(_NUMBERS if _kind(word) == "0" else _VALUES)
        case _:  # one of its own kind is the most likely to get past the parser
            new = random.choice([each[0] for each in tokens if _kind(each[0]) == _kind(word)])
    return text[: token.start()] + new + text[end:]


def _kind(word):
    if word.lstrip("-").isdigit():
        return "0"
    if word in _TYPES or re.fullmatch(r"i\d+", word):
        return "type"
    return "word" if word[0].isalpha() else word[0]


class Findings:
    """Saves the first input of each kind of failure, and lets the run go on."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.counts = Counter()
        signal.signal(signal.SIGVTALRM, _out_of_time)
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))

    @contextmanager
    def watching(self, data, stage):
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
            try:
                yield
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except Exception as error:
            self._save(data, stage, error)

    def _save(self, data, stage, error):
        if isinstance(error, Finding):
            kind = re.sub(r"'.*'|[%@!$]\S+|\d+", "_", str(error))[:100]
        else:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__} in {Path(frame.filename).name}:{frame.name}"
        self.counts[kind] += 1
        if self.counts[kind] == 1:
            path = self.folder / (hashlib.sha1(data).hexdigest()[:10] + ".ll")
            path.write_bytes(data)
            report = "".join(traceback.format_exception(error, limit=-8))
            path.with_suffix(".txt").write_text(f"{stage}\n{report}", errors="replace")
            print(f"finding {path}: {stage}: {kind!a}", flush=True)


def _out_of_time(*_):
    raise TimeoutError(f"more than {SECONDS} seconds")
