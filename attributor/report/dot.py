"""The dependence graph in Graphviz's language."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

from attributor._printable import printable
from attributor.engine import Attribute, Solution
from attributor.report.names import full_name, shortened, with_demangled_symbols

if TYPE_CHECKING:
    import networkx

Key = tuple[Any, Any]

_EDGE_STYLES = {
    "required": "style=solid",
    "optional": "style=dashed",
    "virtual": "style=bold, color=purple, arrowhead=diamond",
    "input": "style=dotted, color=gray50",
}
_LEGEND = (
    "An arrow points at what was read. Solid: required. Dashed: optional. Purple: virtual use."
)
_BEST, _BETWEEN, _WORST = "palegreen", "lightyellow", "mistyrose"
_LONGEST_LINE = 200


def format_dot(
    solution: Solution,
    roots: Iterable[Key] | None = None,
    *,
    attributes: Iterable[Attribute[Any, Any]] | None = None,
    depth: int | None = None,
    inputs: bool = False,
) -> str:
    """The (attribute, position) roots and what they read, up to `depth` reads away.

    With no roots it is all that has been solved. `attributes` leaves out the facts of any other,
    and `inputs` adds the views of the program.
    """
    starts = None if roots is None else list(roots)
    for attribute, position in starts or ():
        solution.get(attribute, position)
    graph = solution.graph()
    chosen = None if attributes is None else set(attributes)

    def is_shown(key: Key) -> bool:
        return (chosen is None or key[0] in chosen) if isinstance(key[0], Attribute) else inputs

    graph.remove_nodes_from([key for key in graph if not is_shown(key)])
    kept = set(graph) if starts is None else _within(graph, starts, depth)
    numbers = {key: number for number, key in enumerate(key for key in graph if key in kept)}
    lines = [
        "digraph dependences {",
        f"  graph [rankdir=LR, fontname=Helvetica, label={quoted(_LEGEND)}];",
        '  node [shape=box, style="rounded,filled", fontname=Helvetica];',
    ]
    lines += [f"  n{number} [{_node(key, graph.nodes[key])}];" for key, number in numbers.items()]
    lines += [
        f"  n{number} -> n{numbers[read]} [class={edge['kind']}, {_EDGE_STYLES[edge['kind']]}];"
        for reader, number in numbers.items()
        for read, edge in graph.adj[reader].items()
        if read in numbers
    ]
    return "\n".join([*lines, "}\n"])


def _within(graph: networkx.DiGraph[Key], roots: list[Key], depth: int | None) -> set[Key]:
    import networkx

    layers = networkx.bfs_layers(graph, [root for root in roots if root in graph])
    return {key for layer in islice(layers, None if depth is None else depth + 1) for key in layer}


def _node(key: Key, data: dict[str, Any]) -> str:
    attribute, position = key
    if data["kind"] == "input":
        return f"label={quoted(data['name'], full_name(position))}, shape=note, fillcolor=gray95"
    lattice, value = attribute.lattice, data["value"]
    fill = _BEST if value == lattice.best else _WORST if value == lattice.worst else _BETWEEN
    label = quoted(f"{data['name']}: {with_demangled_symbols(data['text'])}", full_name(position))
    border = ", peripheries=2" if data["kind"] == "inductive" else ""
    return f"label={label}, fillcolor={fill}{border}"


def quoted(*lines: str) -> str:
    return '"' + "\\n".join(map(_escaped, lines)) + '"'


def _escaped(line: str) -> str:
    line = shortened(line, _LONGEST_LINE)
    # Graphviz decodes HTML entities even in a plain label.
    return printable(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
