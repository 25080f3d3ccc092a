"""The entry point: parses the command line and hands over to one command."""

import argparse
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from steplint import __version__
from steplint.cli.terminal import FAILURE, print_error

INTERRUPTED = 130

_CANNOT_WRITE = (errno.EBADF, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EINVAL)  # the last on Windows

# With the usual 700, an eighth of a short command's time goes to collecting while it imports.
OBJECTS_BETWEEN_COLLECTIONS = 50_000

# Each is a module of this package with `add_arguments` and `run`, imported only when it is the one asked for.
COMMANDS = {
    "explain": "show each run's numbers, and where each input came from",
    "check": "find what would crash a run or silently spoil it",
    "measure": "run a script up to its first step, and note its dataset's size in steplint.lock",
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
    sys.stderr = sys.stderr or io.StringIO()  # closed, as by `2>&-`
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe a legacy code page, in which "≤224" would become "?224".
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed")
        try:
            options = _parsed(list(words))
            return int(import_module(f"steplint.cli.{options.command}").run(options))
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        _discard_output()
        return 0
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _CANNOT_WRITE and not error.filename:
            _discard_output()
            print_error(f"standard output cannot be written: {error.strerror}")
        else:
            sys.excepthook(type(error), error, error.__traceback__)
            print_error(f"the command did not finish: steplint failed with {type(error).__name__}.")
        return FAILURE


def _parsed(words: list[str]) -> argparse.Namespace:
    """A command that has a default for `launch` gets there the words after `--`."""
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
            if "--" in words and command.get_default("launch") is not None:
                command.set_defaults(launch=words[words.index("--") + 1 :])
                words = words[: words.index("--")]
    return parser.parse_args(words)


def _discard_output() -> None:
    """Python would fail again when it flushes at exit."""
    if sys.stdout is not None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
