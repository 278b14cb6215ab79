"""What the C library does with outside input."""

from attributor.checkers.operands import Bytes, Formatted, Number, Remembered
from attributor.checkers.taint import Passes, Sink, Taint
from attributor.dataflow.llvm import RESULT

_COMMAND, _FORMAT, _LENGTH = "the command", "the format", "the length"
_REST = Bytes(2, is_indirect=True)  # of the string that `strtok_r` splits

TAINT = Taint(
    "taint",
    {"taint": "Outside input reaches a sink, such as a command or a format string."},
    sources={
        "getenv secure_getenv readline": Bytes(RESULT),
        # After a call through a pointer, the result is not known to be the buffer.
        "gets": [Bytes(0), Bytes(RESULT)],
        "fgets": [Bytes(0, length=(1,)), Bytes(RESULT, length=(1,))],
        "fread": Bytes(0, length=(1, 2)),
        "read pread recv recvfrom": Bytes(1, length=(2,)),
        "getline getdelim": Bytes(0, is_indirect=True),
        "scanf": Bytes(1, and_rest=True),
        "fscanf": Bytes(2, and_rest=True),
        "getchar getc fgetc": Number(RESULT),
    },
    sinks={
        "system popen execv execvp execve": Sink(Bytes(0), _COMMAND),
        "execv execvp execve": Sink(Bytes(1, is_indirect=True), _COMMAND),
        "execl execlp execle": Sink(Bytes(0, and_rest=True), _COMMAND),
        "posix_spawn posix_spawnp": Sink(Bytes(1), _COMMAND),
        "printf vprintf": Sink(Bytes(0), _FORMAT),
        "fprintf vfprintf dprintf sprintf vsprintf asprintf syslog vsyslog __printf_chk": Sink(
            Bytes(1), _FORMAT
        ),
        "snprintf vsnprintf __fprintf_chk": Sink(Bytes(2), _FORMAT),
        "memcpy memmove mempcpy bcopy strncpy stpncpy strncat": Sink(Number(2), _LENGTH),
    },
    sanitisers={
        "strcpy stpcpy strncpy strlcpy sprintf snprintf vsprintf vsnprintf bzero": Bytes(0),
        "strtok": Remembered(),
        "strtok_r": Bytes(2),
    },
    propagators={
        "strcpy stpcpy strncpy stpncpy strlcpy strcat strncat strlcat mempcpy": Passes(
            Bytes(1), Bytes(0)
        ),
        "strdup strndup realloc strtok strtok_r basename dirname": Passes(Bytes(0), Bytes(RESULT)),
        "strtok": [
            Passes(Bytes(0), Remembered()),
            Passes(Remembered(), Remembered(), if_null=0),
            Passes(Remembered(), Bytes(RESULT), if_null=0),
        ],
        "strtok_r": [
            Passes(Bytes(0), _REST),
            Passes(_REST, _REST, if_null=0),
            Passes(_REST, Bytes(RESULT), if_null=0),
        ],
        "strsep": Passes(Bytes(0, is_indirect=True), Bytes(RESULT)),
        "sprintf vsprintf": Passes(Formatted(1), Bytes(0)),
        "snprintf vsnprintf": Passes(Formatted(2), Bytes(0)),
        "asprintf vasprintf": Passes(Formatted(1), Bytes(0, is_indirect=True)),
        "__sprintf_chk": Passes(Formatted(3), Bytes(0)),
        "__snprintf_chk": Passes(Formatted(4), Bytes(0)),
        "sscanf": Passes(Bytes(0), Bytes(2, and_rest=True)),
        "atoi atol atoll strtol strtoll strtoul strtoull": Passes(Bytes(0), Number(RESULT)),
        "ntohl ntohs htonl htons abs labs tolower toupper": Passes(Number(0), Number(RESULT)),
    },
)
"""The checker of the rule `taint`."""
