"""Python imports this as it starts, so the probe is also in every process that the script starts."""

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def _start() -> None:
    here = os.path.dirname(__file__)
    try:
        import_module("steplint_probe.start").start()
    except BaseException:
        # Python would carry on, and the script would really train.
        import_module("traceback").print_exc()
        os._exit(2)
    hidden = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != here])
    if hidden and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))


if __name__ == "sitecustomize":
    _start()
