"""Coverage-guided fuzzing of the reader, the verifier and the writer.

python fuzz/reader.py FINDINGS CORPUS [SEEDS...] [-max_total_time=1200] [libFuzzer's flags]
"""

import sys
from random import Random

import atheris

with atheris.instrument_imports(include=["attributor"]):
    import outcomes

    from attributor import ir

    ir.parse_module("declare void @f()").text(reprint=True)  # loads the writer


def mutate(data, max_size, seed):
    random = Random(seed)
    if random.random() < 0.5:
        return atheris.Mutate(data, max_size)
    return outcomes.mutated(data.decode("latin-1"), random).encode("latin-1")[:max_size]


def main():
    findings = outcomes.Findings(sys.argv[1])

    def check(data):
        with findings.watching(data, "reading"):
            if isinstance(module := outcomes.read(data), ir.Module):
                outcomes.check_writing(module)

    atheris.Setup([sys.argv[0], "-max_len=3000", *sys.argv[2:]], check, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
