"""The pass that only checks."""

from attributor.ir import verify
from attributor.passes.interface import Pass

VERIFY = Pass(
    "verify",
    lambda module, context: verify(module),
    summary="parse and check the whole module, and change nothing",
)
