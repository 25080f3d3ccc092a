"""The language server, on standard input and output."""

import gc
import sys

# How long a thread that counts rows may keep a keystroke waiting, each time that it has the interpreter.
SWITCH_SECONDS = 0.0005
# With the usual 700 objects, the collector runs several times a keystroke; with many more, each run is felt.
# Old objects are mostly syntax trees, which have no cycles, and a pass over them takes a quarter of a second.
COLLECTION_THRESHOLDS = (5_000, 3, 300)


def serve() -> int:
    gc.disable()
    # Most of the start is this import, and the collector would only slow it.
    from steplint.lsp.session import run

    gc.freeze()  # so that no later collection goes through lsprotocol's classes
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    gc.enable()
    sys.setswitchinterval(SWITCH_SECONDS)
    outgoing, sys.stdout = sys.stdout.buffer, sys.stderr
    return 0 if run(sys.stdin.fileno(), outgoing) else 1
