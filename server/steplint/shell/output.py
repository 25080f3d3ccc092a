"""What a program would print, as far as a script's own arithmetic may depend on it."""

import re
from collections.abc import Sequence

from steplint.model.value import Value
from steplint.shell.fields import Field
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import Place, String, computed, first_gap, given, hole, spelling
from steplint.shell.state import State
from steplint.shell.utilities import printed_by
from steplint.shell.wrappers import PYTHON

MAX_LISTED = 1_024  # GPUs or hosts

_LISTS_GPUS = re.compile(r"-L|--list-gpus|--query-gpu=(?!count)[\w,.]+ --format=csv,noheader(,nounits)?")
_COUNTS_GPUS = re.compile(r"-c import torch\s*;\s*print\(torch\.cuda\.device_count\(\)\);?")
_PRINTS_ONE_WORD = ("hostname", "whoami", "nproc", "mktemp", "shuf", "uuidgen", "wc", "expr", "bc")


class Printer:
    def __init__(self, gpus: Value[str]) -> None:
        self.gpus = gpus  # how many the machine has
        self.asked_for_gpus = False

    def output(
        self, name: str, words: Sequence[Field], stdin: String | None, state: State, place: Place
    ) -> String:
        texts = [word.text for word in words]
        if name == "cat" and not words and stdin is not None:
            return stdin
        if described := self._machine(name, " ".join(texts), state, place):
            return described
        if name == "pwd" or (name in ("realpath", "readlink") and words):
            path = state.path(texts[-1] if name != "pwd" else ".")
            text = path and f"{path}\n"
        else:
            text = printed_by(name, texts, None if stdin is None else spelling(stdin))
        inputs = [*(word.string for word in words), stdin or ()]
        if name == "wc" and texts in (["-l"], ["-w"]):  # unknown words can be counted all the same
            inputs = [tuple(piece for piece in stdin or () if not (piece.gap and piece.gap.is_word))]
        if text is not None or (name in ("expr", "bc") and any(map(first_gap, inputs))):
            return computed("0" if text is None else text, place, *inputs)
        is_word = name in _PRINTS_ONE_WORD or (
            name == "date" and bool(re.fullmatch(r"\+\S+", " ".join(texts)))
        )
        return hole(ShellOrigin.OUTPUT, place, is_word=is_word)

    def _machine(self, name: str, words: str, state: State, place: Place) -> String:
        """The usual ways of asking how many GPUs and nodes there are."""
        if name == "scontrol" and words.startswith("show hostname") and "SLURM_NNODES" in state.variables:
            return _lines(state.variables["SLURM_NNODES"].scalar or (), place)
        if name == "nvidia-smi" and _LISTS_GPUS.fullmatch(words):
            return _lines(self._gpus(state, place), place)
        if not (PYTHON.fullmatch(name) and _COUNTS_GPUS.fullmatch(words)):
            return ()
        if "CUDA_VISIBLE_DEVICES" not in state.exported:
            return self._gpus(state, place)
        visible = state.text("CUDA_VISIBLE_DEVICES") or ""
        return computed(str(visible.count(",") + 1), place) if re.fullmatch(r"\d+(,\d+)*", visible) else ()

    def _gpus(self, state: State, place: Place) -> String:
        if allotted := state.variables.get("SLURM_GPUS_ON_NODE"):
            return allotted.scalar or ()
        if "CUDA_VISIBLE_DEVICES" in state.exported:  # the run's devices then say nothing of the machine's
            return ()
        self.asked_for_gpus = True
        return given(self.gpus, place)


def _lines(count: String, place: Place) -> String:
    """So many lines of unknown text."""
    text = spelling(count)
    if not re.fullmatch(r"[0-9]{1,4}", text) or int(text) > MAX_LISTED:
        return ()
    return (*hole(ShellOrigin.OUTPUT, place, is_word=True), *computed("\n", place, count)) * int(text)
