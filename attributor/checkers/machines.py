"""The typestate machines of heap blocks, files and locks."""

from attributor.checkers.typestate import LOST, USED, Becomes, Typestate
from attributor.dataflow import Report
from attributor.dataflow.llvm import NONNEGATIVE, NONZERO, RESULT, ZERO

_BORROWERS = """memcpy memmove memset memcmp memchr bcmp bcopy bzero strlen strnlen strcpy stpcpy
    strncpy strlcpy strcat strncat strlcat strcmp strncmp strcasecmp strncasecmp strcoll strchr
    strrchr strstr strpbrk strspn strcspn strtok strdup strndup atoi atol atoll atof strtol strtoll
    strtoul strtoull strtod strftime printf fprintf dprintf sprintf snprintf vprintf vfprintf
    vsprintf vsnprintf __printf_chk __fprintf_chk __sprintf_chk __snprintf_chk scanf fscanf sscanf
    puts fputs fputc putc perror syslog fgets fgetc getc ungetc fread fwrite fflush fseek fseeko
    ftell ftello rewind feof ferror clearerr fileno read write pread pwrite recv send fopen fdopen
    popen fclose pclose open close stat fstat access remove rename unlink mkdir getenv setenv system
    malloc calloc free qsort bsearch
    pthread_mutex_init pthread_mutex_lock pthread_mutex_trylock
    pthread_mutex_unlock pthread_mutex_destroy pthread_cond_init pthread_cond_wait
    pthread_cond_timedwait pthread_cond_signal pthread_cond_broadcast
    pthread_cond_destroy""".split()  # noqa: SIM905
_NEW = """_Znwm _Znam _Znwj _Znaj _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t _ZnwmSt11align_val_t
    _ZnamSt11align_val_t"""
_DELETE = """_ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvj _ZdaPvj _ZdlPvSt11align_val_t
    _ZdaPvSt11align_val_t _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t"""

HEAP = Typestate(
    "heap",
    {
        "use-after-free": "A heap block is used after it is freed.",
        "double-free": "A heap block is freed twice.",
        "leak": "The last pointer to a heap block is lost before the block is freed.",
    },
    calls={
        f"malloc calloc aligned_alloc realloc reallocarray strdup strndup {_NEW}": Becomes(
            "allocated", RESULT, returns=NONZERO
        ),
        "posix_memalign": Becomes("allocated", returns=ZERO, is_indirect=True),
        "asprintf vasprintf": Becomes("allocated", returns=NONNEGATIVE, is_indirect=True),
        f"free {_DELETE}": Becomes("freed"),
        "realloc reallocarray": Becomes("freed", returns=NONZERO, fails=ZERO),
    },
    errors={
        ("freed", USED): Report("use-after-free", "the block is used after it is freed"),
        ("freed", "freed"): Report("double-free", "the block is freed a second time"),
        ("allocated", LOST): Report("leak", "the block is not freed, and no pointer to it is left"),
    },
    borrowers=_BORROWERS,
)
"""The checker of the rules `use-after-free`, `double-free` and `leak`."""

FILES = Typestate(
    "file",
    {"file": "A file is used after it is closed, or is closed twice."},
    calls={
        "fopen tmpfile popen opendir": Becomes("opened", RESULT, returns=NONZERO),
        "fdopen fdopendir": Becomes("opened", RESULT, returns=NONZERO, wraps=0),
        "open openat creat socket accept dup": Becomes("opened", RESULT, returns=NONNEGATIVE),
        "dup2": Becomes("opened", 1),
        "fclose pclose closedir close": Becomes("closed"),
        "read write pread pwrite lseek fstat fsync recv send dprintf fdopen dup": Becomes(USED),
    },
    errors={
        ("closed", USED): Report("file", "the file is used after it is closed"),
        ("closed", "closed"): Report("file", "the file is closed a second time"),
    },
    borrowers=_BORROWERS,
)
"""The checker of the rule `file`."""

LOCKS = Typestate(
    "lock",
    {"lock": "A lock is taken while it is held, or released while it is not."},
    calls={
        "pthread_mutex_lock pthread_spin_lock mtx_lock": Becomes("taken", returns=ZERO),
        "pthread_mutex_trylock pthread_mutex_timedlock pthread_spin_trylock mtx_trylock": Becomes(
            "taken", returns=ZERO, fails=NONZERO
        ),
        "pthread_mutex_unlock pthread_spin_unlock mtx_unlock": Becomes("released"),
        "pthread_mutex_init pthread_spin_init mtx_init": Becomes("initialised"),
    },
    errors={
        ("taken", "taken"): Report("lock", "the lock is taken while it is held"),
        ("released", "released"): Report("lock", "the lock is released while it is not held"),
        ("initialised", "released"): Report("lock", "the lock is released while it is not held"),
    },
    is_embedded=True,
    is_per_thread=True,
    initial="initialised",
    borrowers=_BORROWERS,
)
"""The checker of the rule `lock`."""
