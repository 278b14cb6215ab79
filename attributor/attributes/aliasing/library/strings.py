"""The members of libstdc++'s `std::string` that are compiled into the library.

A string has a pointer to its characters, a length, and 16 bytes for a short text or a capacity.
Unlike a C string it may hold any bytes, so the pointers in those that it is given escape.
"""

from attributor.attributes.aliasing.library.table import (
    Entries,
    Table,
    has_64_bit_pointers,
    has_library_allocator,
    has_library_streams,
)
from attributor.attributes.framework.flows import (
    NEW,
    At,
    AtMost,
    Copies,
    Escapes,
    Flow,
    Inputs,
    LoadedFrom,
    Outputs,
    Returns,
    Stores,
    Within,
)

_DATA = LoadedFrom(0)


def _local(string: int) -> At:
    return At(string, 16)


def _empties(string: int) -> list[Flow]:
    return [Stores(_local(string), string), Inputs(At(string, 8), AtMost(24))]


def _fills(string: int) -> list[Flow]:
    return [*_empties(string), Stores(NEW, string)]


def _edits(string: int) -> list[Flow]:
    """It may also move its bytes about, and write any others."""
    return [*_fills(string), Outputs(LoadedFrom(string)), Inputs(LoadedFrom(string))]


def _takes(string: int, other: int) -> list[Flow]:
    """It gets the other's buffer, or a copy of its short text."""
    short = Copies(_local(string), _local(other), AtMost(16))
    return [*_empties(string), *_empties(other), Stores(LoadedFrom(other), string), short]


def _of(prefix: str, entries: Entries) -> Entries:
    """The entries by their whole names. Their keys have only the part after the class."""
    scope = f"{prefix}St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"
    return {" ".join(scope + each for each in key.split()): f for key, f in entries.items()}


_EDITS, _THIS = _edits(0), Returns(0)
_SEARCHES = "{4find,5rfind,12find_last_of,13find_first_of,16find_last_not_of,17find_first_not_of}"

_ACCESSORS: Entries = {
    "{4data,5begin,5front}Ev": [Returns(_DATA)],
    "{3end,4back}Ev {2at,ix}Em": [Returns(Within(_DATA))],
    "{13_M_local_data,17_M_use_local_data}Ev": [Returns(_local(0))],
    "16_M_get_allocatorEv": [_THIS],
}
_CONST: Entries = {
    f"""{_SEARCHES}E{{PKcm,PKcmm,RKS4_m,cm}} 7compareE{{PKc,RKS4_,mmPKc,mmPKcm,mmRKS4_,mmRKS4_mm}}
    {{4size,5empty,6length,8capacity,8max_size,11_M_is_local,13get_allocator}}Ev
    8_M_checkEmPKc 8_M_limitEmm 11_M_disjunctEPKc 15_M_check_lengthEmmPKc""": [],
    "{5c_str,6cbegin,7_M_data}Ev": [Returns(_DATA)],
    "4cendEv": [Returns(Within(_DATA))],
    "4copyEPcmm": [Outputs(_DATA), Inputs(1, 2)],
    "6substrEmm": [*_EDITS, Outputs(LoadedFrom(1))],  # operand 0 is the result
}
_CONSTRUCTORS: Entries = {
    "C{1,2}E{v,RKS3_}": _empties(0),
    "C{1,2}EPKcRKS3_": _fills(0),
    "C{1,2}EOS4_{,RKS3_}": _takes(0, 1),
    "C{1,2}ERKS4_{,RKS3_}": [
        *_fills(0),
        Copies(NEW, LoadedFrom(1)),
        Copies(_local(0), LoadedFrom(1), AtMost(16)),
    ],
    "C{1,2}ERKS4_{mm,mRKS3_,mmRKS3_}": [*_EDITS, Outputs(LoadedFrom(1))],
    "C{1,2}EPKcmRKS3_": [*_EDITS, Outputs(1, 2)],
    "C{1,2}EmcRKS3_": _EDITS,
    "D{1,2}Ev 10_M_{disposeEv,destroyEm}": [],
}
_MUTATORS: Entries = {
    "5clearEv 8pop_backEv": _empties(0),
    "{6resizeE{m,mc},7reserveE{m,v},9push_backEc,13shrink_to_fitEv,8_M_eraseEmm}": _EDITS,
    "12_M_constructEmc": _EDITS,
    """{6append,6assign}E{PKc,mc} {aS,pL}E{PKc,c} 6insertEm{PKc,mc} 7replaceEmm{PKc,mc} 5eraseEmm
    14_M_replace_auxEmmmc""": [*_EDITS, _THIS],
    "{6append,6assign,9_M_append}EPKcm": [*_EDITS, Outputs(1, 2), _THIS],
    "6insertEmPKcm": [*_EDITS, Outputs(2, 3), _THIS],
    "{7replace,10_M_replace}EmmPKcm": [*_EDITS, Outputs(3, 4), _THIS],
    "9_M_mutateEmmPKcm": [*_EDITS, Outputs(3, 4)],
    "9_M_assignERKS4_": [*_EDITS, Outputs(LoadedFrom(1))],
    "{6append,6assign}ERKS4_{,mm} {aS,pL}ERKS4_": [*_EDITS, Outputs(LoadedFrom(1)), _THIS],
    "6insertEmRKS4_{,mm}": [*_EDITS, Outputs(LoadedFrom(2)), _THIS],
    "7replaceEmmRKS4_{,mm}": [*_EDITS, Outputs(LoadedFrom(3)), _THIS],
    "{6assign,aS}EOS4_": [
        *_takes(0, 1),
        Stores(_DATA, 1),
        Copies(_DATA, _local(1), AtMost(16)),
        _THIS,
    ],
    "4swapERS4_": [*_takes(0, 1), *_takes(1, 0)],
}
# What the members that are in the header are made of, where those are not inlined.
_PARTS: Entries = {
    "9_M_createERmm": [Inputs(1, AtMost(8)), Returns(NEW)],
    "7_M_dataEPc 12_Alloc_hiderC{1,2}EPc{OS3_,RKS3_}": [Stores(1, 0)],
    "{9_M_length,11_M_capacity,13_M_set_length}Em": [Inputs(At(0, 8), AtMost(16))],
    "7_S_{copy,move}EPcPKcm": [Copies(0, 1, 2)],
    "13_S_copy_charsEPc{PKcS7_,S5_S5_}": [Copies(0, 1)],
}
_MEMBERS = _of("_ZNK", _ACCESSORS | _CONST) | _of(
    "_ZN", _ACCESSORS | _CONSTRUCTORS | _MUTATORS | _PARTS
)

_TRAITS, _STRING = "IcSt11char_traitsIcESaIcEE", "NSt7__cxx1112basic_stringIS4_S5_T1_EE"
_STREAMS: Entries = {
    f"_ZStls{_TRAITS}RSt13basic_ostreamIT_T0_ES7_RK{_STRING}": [
        Escapes(0),
        Outputs(LoadedFrom(1)),
        Returns(0),
    ],
    f"""_ZStrs{_TRAITS}RSt13basic_istreamIT_T0_ES7_R{_STRING}
    _ZSt7getline{_TRAITS}RSt13basic_istreamIT_T0_ES7_R{_STRING}{{,S4_}}""": [
        Escapes(0),
        *_edits(1),
        Returns(0),
    ],
}

TABLES = [
    Table(_MEMBERS, has_64_bit_pointers, has_library_allocator),
    Table(_STREAMS, has_64_bit_pointers, has_library_allocator, has_library_streams),
]
