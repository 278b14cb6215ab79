"""The C++ runtime of the Itanium ABI, and the parts of libstdc++ that are not in its headers."""

from attributor.attributes.aliasing.library.table import (
    Entries,
    Table,
    has_64_bit_pointers,
    has_library_allocator,
    has_library_streams,
)
from attributor.attributes.aliasing.targets import UNKNOWN
from attributor.attributes.framework.flows import (
    NEW,
    At,
    AtMost,
    Calls,
    Escapes,
    Flow,
    Formats,
    Inputs,
    Linked,
    Outputs,
    Returns,
    Stores,
    Within,
)

_HEAP: Entries = {
    "_Zn{w,a}{m,j,y}{,St11align_val_t}{,RKSt9nothrow_t}": [Returns(NEW)],
    "_Zd{l,a}Pv{,m,j,y}{,St11align_val_t} _Zd{l,a}Pv{,St11align_val_t}RKSt9nothrow_t": [],
    "__cxa_allocate_exception": [Returns(NEW)],
    "__cxa_free_exception": [],
}

_RUNTIME: Entries = {
    "__cxa_guard_{acquire,release,abort}": [Inputs(0, AtMost(8))],
    "__cxa_{,thread_}atexit": [Calls(0, (1,))],
    "__dynamic_cast": [Returns(Within(0))],
    # A handler gets the exception back as a pointer to the unknown object.
    "__cxa_throw": [Escapes(0), Escapes(1), Calls(2, (0,))],
    "_ZNSt8ios_base4Init{C,D}{1,2}Ev _ZNSaIcE{C,D}{1,2}Ev _ZNSaIcEC{1,2}ERKS_": [],
    "_ZSt{11_Hash,15_Fnv_hash}_bytesPKv{mm,jj}": [],
}

_ERRORS = (
    "{11logic_error,11range_error,12domain_error,12length_error,12out_of_range,13runtime_error,"
    "14overflow_error,15underflow_error,16invalid_argument}"
)
_EXCEPTIONS: Entries = {
    """_ZSt{19__throw_{logic,range}_error,20__throw_{domain_error,length_error,out_of_range}}PKc
    _ZSt{21__throw_runtime_error,22__throw_overflow_error,24__throw_invalid_argument}PKc""": [],
    "_ZSt24__throw_out_of_range_fmtPKcz": [Formats(0)],
    "_ZNSt{9exception,9bad_alloc,8bad_cast}D{1,2}Ev": [Stores(UNKNOWN, 0)],
    # They have a vtable pointer, and one to the library's copy of the message.
    f"""_ZNSt{_ERRORS}D{{1,2}}Ev
    _ZNSt{_ERRORS}C{{1,2}}E{{PKc,RKS_,RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE}}""": [
        Stores(UNKNOWN, 0, size=16)
    ],
    "_ZNKSt{9exception,11logic_error,13runtime_error}4whatEv": [Returns(UNKNOWN)],
}

# A stream may be the program's object, and the library keeps pointers to it and into it.
_STREAMS: Entries = {
    "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PK{c,a,h}": [Escapes(0), Returns(0)],
    """_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_{l,i}
    _ZNSo5writeEPKc{l,i}""": [Escapes(0), Outputs(1, 2), Returns(0)],
    "_ZNSi4readEPc{l,i}": [Escapes(0), Inputs(1, 2), Returns(0)],
}


def _tree(node: int) -> Linked:
    """The nodes of a red-black tree. Each has a colour, and then its parent and its children."""
    return Linked(node, offset=8, size=24)


def _list(node: int) -> Linked:
    return Linked(node, offset=0, size=16)


def _relinks(nodes: Linked, *added: int) -> list[Flow]:
    """Any of the nodes, with those added, may be linked to any other."""
    links = nodes.offset, nodes.size
    return [Stores(nodes, nodes, *links), *(Stores(each, nodes.pointer, *links) for each in added)]


def _rebalances(nodes: Linked, *added: int) -> list[Flow]:
    return [*_relinks(nodes, *added), Inputs(nodes, AtMost(4))]


_CONTAINERS: Entries = {
    "_ZSt18_Rb_tree_{in,de}crementP{,K}St18_Rb_tree_node_base": [Returns(_tree(0))],
    "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_": _rebalances(_tree(3), 1),
    "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_": [
        *_rebalances(_tree(1)),
        Returns(0),
    ],
    "_ZNSt8__detail15_List_node_base{9_M_unhook,10_M_reverse}Ev": _relinks(_list(0)),
    "_ZNSt8__detail15_List_node_base{7_M_hookEPS0_,4swapERS0_S1_}": _relinks(_list(0), 1),
    "_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_": _relinks(_list(0), 1, 2),
    "_ZNKSt8__detail20_Prime_rehash_policy{11_M_next_bktEm,14_M_need_rehashEmmm}": [
        Inputs(At(0, 8), AtMost(8))
    ],
}

TABLES = [
    Table(_RUNTIME),
    Table(_HEAP | _EXCEPTIONS, has_library_allocator),
    Table(_STREAMS, has_library_streams),
    Table(_CONTAINERS, has_64_bit_pointers),
]
