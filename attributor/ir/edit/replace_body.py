"""Replacing a function's body by one that is given as text."""

from __future__ import annotations

from attributor._arguments import expect
from attributor.ir.edit import journal
from attributor.ir.edit.blocks import become_definition, remove_blocks
from attributor.ir.edit.instructions import insert, reserve_name
from attributor.ir.errors import EditError
from attributor.ir.model.function import Block, Function
from attributor.ir.parse.body import BodyParser
from attributor.ir.parse.source import BodyText, tokenize
from attributor.ir.verifier.structure import verify_function


def replace_body(function: Function, text: str) -> None:
    expect(text, str, "the body")
    module = function.module
    if not function.is_attached:
        raise EditError(f"{function.reference} has been erased")
    is_braced = tokenize(text, 0, len(text))[:1] == ["{"]
    reader = module._reader.for_new_body(function, text if is_braced else "{" + text + "\n}")
    with module.transaction():
        function._touch_body()
        if function.is_declaration:
            become_definition(function)
        remove_blocks(function, dict.fromkeys(function.blocks))
        journal.assign(module, function, "_names", None)
        labels = function._labels
        try:
            function._labels = {}
            parser = BodyParser(reader, function, BodyText(reader.source, 0, len(reader.source)))
            blocks = parser.parse_detached()
        finally:
            function._labels = labels
        _insert_blocks(function, blocks)
        verify_function(function)


def _insert_blocks(function: Function, blocks: list[Block]) -> None:
    """The parser has chained them up behind the journal's back, so start again."""
    for block in blocks:
        instructions = block.instructions
        block._first = block._last = block._members = None
        block._at = block._number = -1
        block._name = block._name and reserve_name(function, block._name)
        journal.attach(function.module, function, block, None)
        for instruction in instructions:
            instruction.is_attached = False
            for record in instruction.debug_records:
                record._at = -1
        for instruction in instructions:
            insert(block, instruction, None)
