"""Nullable symbols and FIRST sets of a grammar: the engine with no IR in sight."""

from attributor.engine import FLAG, CappedSet, Query, attribute, solve

# A symbol with no productions is a token.
GRAMMAR = {
    "sum": [["sum", "+", "term"], ["term"]],
    "term": [["signs", "atom"]],
    "signs": [["signs", "-"], []],
    "atom": [["number"], ["(", "sum", ")"], ["atom"]],
}
TOKENS: CappedSet[str] = CappedSet()


# Inductive, since a derivation is finite: "atom -> atom" must not prove that atom is nullable.
@attribute(FLAG, inductive=True, positions=list)
def nullable(q: Query, symbol: str) -> bool:
    """The symbol derives the empty string."""
    if symbol not in q.program:
        q.give_up("it is a token")
    return any(all(q.get(nullable, part) for part in parts) for parts in q.program[symbol])


# Optimistic: the claim is "no other token comes first", so the set starts empty and grows.
# That is monotone only in a fact that may be lost, hence `solid` and not `nullable`: a better
# `nullable` would give a worse set.
@attribute(TOKENS, positions=list)
def first(q: Query, symbol: str) -> frozenset[str] | None:
    """The tokens that the symbol can start with."""
    if symbol not in q.program:
        return frozenset([symbol])
    tokens: frozenset[str] | None = frozenset()
    for parts in q.program[symbol]:
        for part in parts:
            tokens = TOKENS.meet(tokens, q.get(first, part))
            if q.get(solid, part):
                break
    return tokens


@attribute(FLAG)
def solid(q: Query, symbol: str) -> bool:
    """The symbol never derives the empty string. It is the optimistic dual of `nullable`."""
    return all(any(q.get(solid, part) for part in parts) for parts in q.program.get(symbol, ()))


def main() -> None:
    solution = solve(GRAMMAR, [nullable, first], verify=True)
    for symbol in GRAMMAR:
        empty, tokens = solution.text(nullable, symbol), solution.text(first, symbol)
        print(f"{symbol:5}  nullable: {empty:3}  first: {tokens}")
    print(solution.why(nullable, "term"))


if __name__ == "__main__":
    main()
