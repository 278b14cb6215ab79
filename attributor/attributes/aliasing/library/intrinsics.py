"""LLVM's intrinsics. Those for `memset` and for variadic arguments are statements of their own."""

from attributor.attributes.aliasing.library.table import Table
from attributor.attributes.aliasing.targets import UNKNOWN
from attributor.attributes.framework.flows import Copies, Returns, Within

TABLES = [
    Table(
        {
            """llvm.{lifetime,dbg,assume,objectsize,is.constant,prefetch,clear_cache,fake.use}
            llvm.{invariant.end,va_end,stackrestore,eh.typeid.for,annotation,var.annotation}
            llvm.{,public.}type.test llvm.instrprof.{increment,cover,timestamp}""": [],
            "llvm.invariant.start": [Returns(UNKNOWN)],
            "llvm.{memcpy,memmove}": [Copies(0, 1, 2)],
            "llvm.{ptr.annotation,ssa.copy} llvm.{launder,strip}.invariant.group": [Returns(0)],
            "llvm.ptrmask": [Returns(Within(0))],
        }
    )
]
