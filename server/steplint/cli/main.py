"""The entry point: parses the command line and hands over to one command."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from steplint import __version__
from steplint.cli.terminal import FAILURE, print_error

INTERRUPTED = 130

# With the usual 700, an eighth of a short command's time goes to collecting while it imports.
OBJECTS_BETWEEN_COLLECTIONS = 50_000

# Each is a module of this package with `add_arguments` and `run`, imported only when it is the one asked for.
COMMANDS = {
    "explain": "show each run's numbers, and where each input came from",
    "check": "find what would crash a run or silently spoil it",
    "why": "work out a total without a file, or explain one that you saw",
    "rule": "list the rules, or explain one",
    "server": "run the language server on standard input and output",
}


def main() -> int:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    status = run_command(sys.argv[1:])
    gc.freeze()  # spares the exit a last collection
    return status


def run_command(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="steplint", description="Know what a Hugging Face training run will do before it starts."
    )
    parser.add_argument("--version", action="version", version=f"steplint {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary.capitalize()}.", allow_abbrev=False
        )
        if name in words[:1]:
            import_module(f"steplint.cli.{name}").add_arguments(command)
    options = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every console can show "×"
    try:
        status: int = import_module(f"steplint.cli.{options.command}").run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        print_error(f"{options.command} did not finish: steplint failed with {type(error).__name__}.")
        return FAILURE
    return status
