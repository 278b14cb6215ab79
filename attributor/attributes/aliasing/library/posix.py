"""POSIX: files, clocks and threads."""

from attributor.attributes.aliasing.library.table import Entries, Table, has_library_allocator
from attributor.attributes.aliasing.targets import UNKNOWN
from attributor.attributes.framework.flows import (
    NEW,
    AtMost,
    Calls,
    Escapes,
    Formats,
    Inputs,
    Outputs,
    Returns,
    Stores,
    Within,
)

_WORD, _TIMESPEC = AtMost(8), AtMost(16)  # at their largest

_FILES: Entries = {
    """{open,openat,creat,mkstemp,truncate}{,64} __open{,at}{,64}_2 access unlink{,at} symlink
    {mk,rm,ch}dir chmod {,l}chown {,un}setenv""": [],
    "fdopen popen opendir dl{open,sym}": [Returns(UNKNOWN)],
    "mkdtemp": [Returns(0)],
    "{base,dir}name __xpg_basename gettext": [Returns(Within(0)), Returns(UNKNOWN)],
    "read pread{,64} __{read,pread,pread64}_chk readlink": [Inputs(1, 2)],
    "write pwrite{,64}": [Outputs(1, 2)],
    "{,f,l}stat{,64} getrusage getrlimit{,64}": [Inputs(1)],
    "__{,f,l}xstat{,64} fstatat{,64}": [Inputs(2)],
    "utime{,s} futimens": [Outputs(1, AtMost(32))],
    "utimensat": [Outputs(2, AtMost(32))],
    "pipe": [Inputs(0, _WORD)],
    "{,v}dprintf": [Formats(1)],
}

_CLOCKS: Entries = {
    "clock_get{time,res}": [Inputs(1, _TIMESPEC)],
    "gettimeofday": [Inputs(0, _TIMESPEC), Inputs(1, _WORD)],
    "nanosleep": [Outputs(0, _TIMESPEC), Inputs(1, _TIMESPEC)],
    "times": [Inputs(0, AtMost(32))],
}

_THREADS: Entries = {
    """pthread_{mutex,cond,rwlock,spin,barrier}_{init,destroy}
    pthread_{mutex,spin}_{lock,trylock,unlock} pthread_rwlock_{{,try}{rd,wr},un}lock
    pthread_cond_{signal,broadcast,wait} pthread_barrier_wait
    pthread_{,mutex,cond,rwlock}attr_{init,destroy} pthread_mutexattr_settype
    pthread_condattr_setclock pthread_attr_set{detachstate,stacksize}
    sem_{init,destroy,wait,trywait,post}
    mtx_{init,destroy,lock,trylock,unlock} cnd_{init,destroy,signal,broadcast,wait}""": [],
    "pthread_mutex_timedlock sem_timedwait": [Outputs(1, _TIMESPEC)],
    "pthread_cond_timedwait": [Outputs(2, _TIMESPEC)],
    "pthread_cond_clockwait": [Outputs(3, _TIMESPEC)],
    "pthread_create": [Calls(2, (3,)), Stores(UNKNOWN, 0)],
    "thrd_create": [Calls(1, (2,)), Stores(UNKNOWN, 0)],
    "pthread_join": [Stores(UNKNOWN, 1)],  # what a thread returns has escaped
    "pthread_once call_once": [Calls(1)],
    "pthread_atfork": [Calls(0), Calls(1), Calls(2)],
    "pthread_key_create": [Inputs(0, _WORD), Calls(1, (UNKNOWN,))],
    "pthread_setspecific": [Escapes(1)],
    "pthread_getspecific": [Returns(UNKNOWN)],
}

_HEAP: Entries = {
    "getcwd __getcwd_chk": [Returns(0), Returns(NEW)],
    "realpath __realpath_chk": [Returns(1), Returns(NEW)],
}

TABLES = [Table(_FILES | _CLOCKS | _THREADS), Table(_HEAP, has_library_allocator)]
