"""The C library, with the common extensions and glibc's other names for its functions."""

from attributor.attributes.aliasing.library.table import (
    Entries,
    Table,
    has_library_allocator,
    has_library_streams,
    is_for_linux,
)
from attributor.attributes.aliasing.targets import UNKNOWN
from attributor.attributes.framework.flows import (
    NEW,
    AtMost,
    Calls,
    Copies,
    Escapes,
    Fills,
    Formats,
    Inputs,
    LoadedFrom,
    Outputs,
    Returns,
    Scans,
    Stores,
    Within,
)

_INT, _WORD, _TM = AtMost(4), AtMost(8), AtMost(56)  # at their largest
_SORTED, _SEARCHED = Within(0, step=2), Within(1, step=3)

_STRINGS: Entries = {
    """str{,n}len str{,n}{,case}cmp strverscmp strcoll strxfrm str{,c}spn strl{cpy,cat}
    __strl{cpy,cat}_chk {mem,b}cmp {,explicit_}bzero __explicit_bzero_chk
    wcs{len,nlen,cmp,ncmp,coll,spn,cspn} wmemcmp mblen mbstowcs wcstombs wctomb""": [],
    "{str,wcs}{,n}{cpy,cat} __{str,wcs}{,n}{cpy,cat}_chk": [Returns(0)],
    """stp{,n}cpy __stp{,n}cpy_chk {str,wcs}{chr,rchr,str,pbrk} strchrnul strcasestr
    {mem,memr,rawmem,wmem}chr memmem""": [Returns(Within(0))],
    "mem{cpy,move} __mem{cpy,move}_chk": [Copies(0, 1, 2), Returns(0)],
    "wmem{cpy,move} __wmem{cpy,move}_chk": [Copies(0, 1), Returns(0)],
    "{,__}mempcpy __mempcpy_chk": [Copies(0, 1, 2), Returns(Within(0))],
    "memccpy": [Copies(0, 1, 3), Returns(Within(0))],
    "bcopy": [Copies(1, 0, 2)],
    "memset __memset_chk": [Fills(0, 1, 2), Returns(0)],
    "mb{,r}towc": [Inputs(0, _INT)],
    "strtok": [Escapes(0), Returns(UNKNOWN)],
    "{,__}strtok_r": [
        Stores(Within(0), 2),
        Stores(Within(LoadedFrom(2)), 2),
        Returns(Within(LoadedFrom(2))),
    ],
    "strsep": [Stores(Within(LoadedFrom(0)), 0), Returns(LoadedFrom(0))],
    "strerror_r": [Returns(1), Returns(UNKNOWN)],
    "__xpg_strerror_r": [],
}

_UTILITIES: Entries = {
    "ato{i,l,ll,f} system nan{,f,l} __assert_fail __assert_rtn": [],
    "{,__isoc23_}{str,wcs}to{l,ll,ul,ull,imax,umax} {str,wcs}to{f,d,ld}": [Stores(Within(0), 1)],
    "{,secure_}getenv setlocale": [Returns(UNKNOWN)],
    "qsort": [Copies(_SORTED, _SORTED, 2), Calls(3, (_SORTED, _SORTED))],
    "bsearch": [Calls(4, (0, _SEARCHED)), Returns(_SEARCHED)],
    "atexit at_quick_exit": [Calls(0)],
    "on_exit": [Calls(0, (None, 1))],
    "{,_,sig,__sig}setjmp {,_,sig}longjmp __longjmp_chk": [],
    "frexp{,f,l} lgamma{,f,l}_r": [Inputs(1, _INT)],
    "remquo{,f,l}": [Inputs(2, _INT)],
    "modff": [Inputs(1, _INT)],
    "modf": [Inputs(1, _WORD)],
    "modfl": [Inputs(1, AtMost(16))],
    "sincosf": [Inputs(1, _INT), Inputs(2, _INT)],
    "sincos": [Inputs(1, _WORD), Inputs(2, _WORD)],
    "sincosl": [Inputs(1, AtMost(16)), Inputs(2, AtMost(16))],
}

_TIME: Entries = {
    "time": [Inputs(0, _WORD)],
    "timespec_get": [Inputs(0, AtMost(16))],
    "{local,gm,c}time": [Outputs(0, _WORD), Returns(UNKNOWN)],
    "{local,gm}time_r": [Outputs(0, _WORD), Inputs(1, _TM), Returns(1)],
    "asctime": [Outputs(0, _TM), Returns(UNKNOWN)],
    "mktime timegm": [Outputs(0, _TM), Inputs(0, _TM)],
    "strftime": [Outputs(3, _TM)],
}

# A `va_list` is an operand after the format, so it escapes as the arguments in it would.
_TEXT_IN_MEMORY: Entries = {
    "{,v}sprintf": [Formats(1)],
    "{,v}snprintf": [Formats(2)],
    "__{,v}sprintf_chk": [Formats(3)],
    "__{,v}snprintf_chk": [Formats(4)],
    "{,__isoc99_,__isoc23_}sscanf": [Scans(1)],
}

_FILES: Entries = {
    "remove rename": [],
    "fopen{,64} freopen{,64}": [Returns(UNKNOWN)],
    "tmpnam": [Returns(0), Returns(UNKNOWN)],
}

_STREAMS: Entries = {
    "puts fputs{,_unlocked} perror f{get,set}pos{,64}": [],
    "{,v}printf": [Formats(0)],
    "{,v}fprintf __{,v}printf_chk": [Formats(1)],
    "__{,v}fprintf_chk": [Formats(2)],
    "{,__isoc99_,__isoc23_}scanf": [Scans(0)],
    "{,__isoc99_,__isoc23_}fscanf": [Scans(1)],
    "fwrite{,_unlocked}": [Outputs(0, (1, 2))],
    "fread{,_unlocked}": [Inputs(0, (1, 2))],
    "__fread{,_unlocked}_chk": [Inputs(0, (2, 3))],
    "fgets{,_unlocked}": [Inputs(0, 1), Returns(0)],
    "__fgets{,_unlocked}_chk": [Inputs(0, 2), Returns(0)],
}

_HEAP: Entries = {
    "free free_sized free_aligned_sized malloc_usable_size": [],
    "{m,c,v,aligned_}alloc memalign {,__}str{,n}dup wcsdup": [Returns(NEW)],
    "realloc{,f,array}": [Copies(NEW, 0), Returns(NEW)],
    "posix_memalign": [Stores(NEW, 0)],
    "{,v}asprintf": [Stores(NEW, 0), Formats(1)],
    "__{,v}asprintf_chk": [Stores(NEW, 0), Formats(2)],
}

_LINES: Entries = {
    "getline {,__}getdelim": [Stores(NEW, 0), Inputs(LoadedFrom(0)), Inputs(1, _WORD)]
}

# The BSDs have a `qsort_r` with its operands in another order.
_GNU: Entries = {"qsort_r": [Copies(_SORTED, _SORTED, 2), Calls(3, (_SORTED, _SORTED, 4))]}

TABLES = [
    Table(_STRINGS | _UTILITIES | _TIME | _TEXT_IN_MEMORY | _FILES),
    Table(_STREAMS, has_library_streams),
    Table(_HEAP, has_library_allocator),
    Table(_LINES, has_library_streams, has_library_allocator),
    Table(_GNU, is_for_linux),
]
