"""The grammar of globals and function headers.

Globals refer to one another in any order, so each is read in two steps: `declare_*` goes as far
as the symbol's type, and once all symbols exist `finish` reads the rest.
"""

from __future__ import annotations

from attributor.ir.model.attributes import AttributeSet, union
from attributor.ir.model.function import Function
from attributor.ir.model.globals import (
    LINKAGES,
    Comdat,
    GlobalAlias,
    GlobalIFunc,
    GlobalValue,
    GlobalVariable,
)
from attributor.ir.model.metadata import MDNode
from attributor.ir.model.names import canonical, name_of
from attributor.ir.model.types import LABEL, METADATA, TOKEN, FunctionType, PointerType, Type
from attributor.ir.model.values import link
from attributor.ir.parse.attributes import AttributeParser
from attributor.ir.parse.constants import CAST_OPCODES, words
from attributor.ir.parse.metadata import is_metadata_name
from attributor.ir.parse.parser import is_digits

# A keyword before a global's type, and the slot that it sets.
_PREFIX_SLOTS = {
    **dict.fromkeys(LINKAGES, "_linkage"),
    **dict.fromkeys(["default", "hidden", "protected"], "_visibility"),
    **dict.fromkeys(["dllimport", "dllexport"], "_dll_storage"),
    **dict.fromkeys(["unnamed_addr", "local_unnamed_addr"], "_unnamed_addr"),
}
_TLS_MODELS = words("localdynamic initialexec localexec")
_SANITIZERS = words(
    "no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit sanitize_memtag"
)
_FUNCTION_OPERANDS = words("prefix prologue personality")
_FUNCTION_PROPERTIES = _FUNCTION_OPERANDS | words("section partition comdat align gc")


class GlobalParser(AttributeParser):
    def _prefix(self) -> dict[str, object]:
        slots: dict[str, object] = {}
        while True:
            token = self.tokens[self.at]
            if token in _PREFIX_SLOTS:
                if _PREFIX_SLOTS[token] in slots:
                    raise self.error(f"'{token}' conflicts with an earlier keyword")
                slots[_PREFIX_SLOTS[token]] = token
                self.at += 1
            elif token in ("dso_local", "dso_preemptable"):
                slots["_dso_local"] = token == "dso_local"
                self.at += 1
            elif self.accept("thread_local"):
                slots["_thread_local"] = "generaldynamic"
                if self.accept("("):
                    slots["_thread_local"] = self.one_of(_TLS_MODELS, "a thread-local model")
                    self.expect(")")
            else:
                return slots

    def _register(self, symbol: GlobalValue, at: int, slots: dict[str, object]) -> None:
        reader, key = self.reader, canonical(self.tokens[at])
        if key == '@""' or is_digits(key[1:]):
            number = reader.next_number if key == '@""' else self.number_in(key[1:])
            if number < reader.next_number:
                raise self.error(f"expected the number @{reader.next_number} or a higher one", at)
            symbol._number, reader.next_number, key = number, number + 1, f"@{number}"
        elif key in reader.symbols:
            raise self.error(f"{key} is already defined", at)
        else:
            symbol._name = name_of(key)
        for slot, content in slots.items():
            setattr(symbol, slot, content)
        reader.define(key, symbol, self.start)

    def declare_global(self) -> GlobalValue:
        self.at = 1
        self.expect("=")
        slots = self._prefix()
        address_space = self.address_space()
        external = self.accept("externally_initialized")
        kinds = ("global", "constant", "alias", "ifunc")
        kind = self.one_of(kinds, "'global', 'constant', 'alias' or 'ifunc'")
        symbol: GlobalValue
        if kind in ("alias", "ifunc"):
            type = self.type()
            self.expect(",")
            symbol = (GlobalAlias if kind == "alias" else GlobalIFunc)(
                self.module, "", type, self._target_type().address_space
            )
        else:
            at, type = self.at, self.first_class_type()
            if type in (LABEL, METADATA, TOKEN):
                raise self.error(f"a global variable cannot have the type {type}", at)
            symbol = GlobalVariable(self.module, "", type, address_space)
            slots |= {"_is_constant": kind == "constant", "_externally_initialized": external}
            self._has_initializer = slots.get("_linkage") not in ("external", "extern_weak")
        self._register(symbol, 0, slots)
        return symbol

    def _target_type(self) -> PointerType:
        """The type of an aliasee. Before an expression it is not written, so look inside."""
        start = self.at
        if self.accept("getelementptr"):
            self.element_pointer_options()
            self.expect("(")
            self.type()
            self.expect(",")
        elif self.peek() in CAST_OPCODES and "to" in self.tokens:
            self.at = len(self.tokens) - self.tokens[::-1].index("to")
        is_written = self.at == start
        type = self.type()
        if not isinstance(type, PointerType):
            raise self.error("an alias or ifunc needs a pointer", start)
        if not is_written:
            self.at = start
        return type

    def declare_function(self) -> Function:
        self.at = 1
        while self.tokens[0] == "declare" and is_metadata_name(self.peek()):
            self._skip_attachment()
        slots = self._prefix()
        slots["_calling_convention"] = self.calling_convention()
        slots["_result_attributes"] = self.value_attributes()
        result = self.type()
        if result in (LABEL, METADATA) or isinstance(result, FunctionType):
            raise self.error(f"a function cannot return {result}", self.at - 1)
        name_at = self.at
        if self.peek()[:1] != "@" or self.peek() == "@":
            raise self.expected("the function's name")
        self.at += 1
        parameters, variadic = self._parameters()
        if self.peek() in ("unnamed_addr", "local_unnamed_addr"):
            slots["_unnamed_addr"] = self.peek()
            self.at += 1
        address_space = self.address_space(self.module.data_layout.program_address_space)
        type = FunctionType(result, [type for type, _, _ in parameters], variadic)
        function = Function(self.module, "", type, address_space)
        next_number, names = 0, set()
        for argument, (_, attributes, at) in zip(function.arguments, parameters, strict=True):
            argument._attributes = attributes
            key = canonical(self.tokens[at]) if at else '%""'
            if key == '%""' or is_digits(key[1:]):
                argument._number = next_number if key == '%""' else self.number_in(key[1:])
                if argument._number < next_number:
                    raise self.error(f"expected the number %{next_number} or a higher one", at)
                next_number = argument._number + 1
            elif key in names:
                raise self.error(f"{key} is already defined", at)
            else:
                names.add(key)
                argument._name = name_of(key)
        self._register(function, name_at, slots)
        return function

    def _skip_attachment(self) -> None:
        """It may name a global that is not declared yet, so `finish` comes back to it."""
        self.at += 2
        if self.tokens[self.at - 1][1:].isdigit():
            return
        if self.peek() in ("(", "{"):
            depth = 0
            while token := self.peek():
                self.at += 1
                depth += (token in "({") - (token in ")}")
                if not depth:
                    return

    def _parameters(self) -> tuple[list[tuple[Type, AttributeSet, int]], bool]:
        """For each: its type, its attributes, and the token of its name or 0."""
        self.expect("(")
        parameters, variadic = [], False
        for _ in self.items(")"):
            if variadic:
                raise self.error("'...' must come last")
            variadic = self.accept("...")
            if not variadic:
                type, attributes = self.first_class_type(), self.value_attributes()
                is_named = self.peek()[:1] == "%" and self.peek() != "%"
                parameters.append((type, attributes, self.at if is_named else 0))
                self.at += is_named
        return parameters, variadic

    def finish(self, symbol: GlobalValue) -> None:
        if isinstance(symbol, Function):
            self._finish_function(symbol)
        elif isinstance(symbol, GlobalVariable):
            if self._has_initializer:
                symbol.operands = [self.constant(symbol.value_type)]
            self._trailing_properties(symbol)
            symbol._attributes = self.function_attributes()
        else:
            symbol.operands = [self.constant(symbol.type)]
            self._trailing_properties(symbol)
        self.expect_end()
        link(symbol)

    def _trailing_properties(self, symbol: GlobalValue) -> None:
        attachments = []
        while self.accept(","):
            if is_metadata_name(self.peek()):
                attachments.append(self.attachment())
            elif isinstance(symbol, GlobalVariable) and self.accept("code_model"):
                symbol.code_model = self.string()
            elif isinstance(symbol, GlobalVariable) and self.peek() in _SANITIZERS:
                if (word := self.one_of(_SANITIZERS, "a sanitizer")) not in symbol.sanitizers:
                    symbol.sanitizers += (word,)
            elif not self._placement(symbol):
                raise self.expected("a property such as 'align' or 'section'")
        symbol._attachments = tuple(attachments)

    def _placement(self, symbol: GlobalValue) -> bool:
        if self.accept("align"):
            parenthesised = self.accept("(")
            symbol._align = self.alignment()
            if parenthesised:
                self.expect(")")
        elif self.accept("section"):
            symbol._section = self.string()
        elif self.accept("partition"):
            symbol._partition = self.string()
        elif self.accept("comdat"):
            symbol._comdat = self._comdat(symbol)
        else:
            return False
        return True

    def _comdat(self, symbol: GlobalValue) -> Comdat:
        at, name = self.at - 1, symbol.name
        if self.accept("("):
            if self.peek()[:1] != "$":
                raise self.expected("the name of a comdat")
            at, name = self.at, name_of(self.peek())
            self.at += 1
            self.expect(")")
        if name not in self.module._comdats:
            raise self.error(f"the comdat ${name} is not defined", at)
        return self.module._comdats[name]

    def _finish_function(self, function: Function) -> None:
        attachments: list[tuple[str, MDNode]] = []
        attributes: list[AttributeSet] = []
        is_declaration = self.tokens[0] == "declare"
        if is_declaration:
            resume, self.at = self.at, 1
            while is_metadata_name(self.peek()):
                attachments.append(self.attachment())
            self.at = resume
        while self.peek():
            start, token = self.at, self.peek()
            if token in _FUNCTION_OPERANDS and token not in function._roles:
                self.at += 1
                function._roles += (token,)
                function.operands.append(self.typed_constant())
            elif self.accept("gc"):
                function._gc = self.string()
            elif is_metadata_name(token) and not is_declaration:
                attachments.append(self.attachment())
            elif not self._placement(function):
                attributes.append(self.function_attributes(_FUNCTION_PROPERTIES))
            if self.at == start:
                break
        function._attachments, function._attributes = tuple(attachments), union(attributes)
        if not is_declaration and function._text is None:
            if self.peek() == "{":
                raise self.reader.text_after_body(self.offset(self.at))
            raise self.expected("'{'")
        if not is_declaration and self.peek():
            raise self.expected("'{'")
