"""The flags that supply facts."""

import argparse
from functools import partial, reduce

from steplint.frameworks.manifests import MANIFESTS
from steplint.model.facts import Supplied
from steplint.runs.facts.supplied import FACTS, InvalidFactError, read_fact
from steplint.runs.origins import RunOrigin

_HELP = {
    "examples": ("N", "the length of the dataset that the Trainer iterates"),
    "devices": ("N", "data-parallel workers in total"),
    "parallel": ("{ddp,dp}", "a process for each device (the default), or one over all of them"),
    "gpu_memory": ("GIB", "the memory of one GPU"),
    "length": ("N", "tokens in the longest example"),
    **{library: ("X.Y", f"the release of {library}") for library in MANIFESTS.libraries},
}


def add_fact_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("facts", "What files rarely say. These win over comments and settings.")
    for name, (metavar, summary) in _HELP.items():
        spellings = dict.fromkeys((f"--{name.replace('_', '-')}", f"--{name}"))
        group.add_argument(*spellings, dest=name, type=partial(_read, name), metavar=metavar, help=summary)


def supplied_by(options: argparse.Namespace) -> Supplied:
    given: list[Supplied] = [fact for name in FACTS if (fact := getattr(options, name))]
    return reduce(Supplied.beside, given, Supplied())


def _read(name: str, text: str) -> Supplied:
    try:
        return read_fact(name, text, RunOrigin.FLAG(name))
    except InvalidFactError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
