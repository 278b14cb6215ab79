"""`python -m amdgpu.hip macros`: print the compiler flags for a hipstdpar program."""

from __future__ import annotations

from argparse import ArgumentParser

from amdgpu.hip.stdpar.macros import macros


def main() -> None:
    parser = ArgumentParser(prog="python -m amdgpu.hip")
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("macros", help="print the -D flags for a hipstdpar program")
    command.add_argument(
        "--interpose-alloc", action="store_true", help="hipstdpar-interpose-alloc will run"
    )
    command.add_argument("--device", action="store_true", help="for the device compilation")
    arguments = parser.parse_args()
    defined = macros(interpose_alloc=arguments.interpose_alloc, device=arguments.device)
    print(*(f"-D{name}={value}" for name, value in defined.items()))


if __name__ == "__main__":
    main()
