"""The language server, on standard input and output."""

import gc
import sys
from importlib import import_module

# How long a thread that counts rows may keep a keystroke waiting, each time that it has the interpreter.
SWITCH_SECONDS = 0.0005
# The loop collects garbage in its pauses. These are for when it has none.
COLLECTION_THRESHOLDS = (15_000, 30, 100)


def serve() -> int:
    gc.disable()  # most of the start is imports, which the collector would only slow
    import_module("lsprotocol.types")
    gc.collect()  # making its classes leaves 9 MiB of garbage
    from steplint.lsp.session import run

    gc.freeze()  # so that no later collection goes through lsprotocol's classes
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    gc.enable()
    sys.setswitchinterval(SWITCH_SECONDS)
    outgoing, sys.stdout = sys.stdout.buffer, sys.stderr
    return 0 if run(sys.stdin.fileno(), outgoing) else 1
