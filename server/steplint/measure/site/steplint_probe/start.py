"""Puts the probe in place, before the script's first line."""

import sys

from . import devices, inputs, launchers, models, output_folder, trackers, trainer  # noqa: F401
from .patching import Finder


def start() -> None:
    sys.meta_path.insert(0, Finder())
    sys.addaudithook(inputs.audit)
    output_folder.install()
