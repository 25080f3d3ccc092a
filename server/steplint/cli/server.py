"""`steplint server`."""

import argparse

from steplint.lsp.server import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Editors' client libraries add these by habit.
    parser.add_argument("--stdio", action="store_true", help="accepted; there is no other transport")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(options: argparse.Namespace) -> int:
    return serve()
