"""Reads one fact as a person wrote it, in a flag, a comment or a setting."""

import re
from collections.abc import Iterable

from steplint.frameworks.manifests import MANIFESTS
from steplint.model.facts import Supplied
from steplint.model.origin import Origin
from steplint.model.release import Release
from steplint.model.value import exact
from steplint.text.phrases import closest, listed, shortened
from steplint.text.span import Span

FACTS = ("examples", "devices", "parallel", "gpu_memory", "length", *MANIFESTS.libraries)

MAX_DIGITS = 18
MAX_GPU_MEMORY = 2_048  # more is most likely in MiB

_ALIASES = {alias: name for name, library in MANIFESTS.libraries.items() for alias in library.aliases}
_OTHER_WORDS = {
    **dict.fromkeys(("gpu", "gpus", "num-gpus", "n-gpu", "world-size", "processes", "nproc"), "devices"),
    **dict.fromkeys(("n", "rows", "num-rows", "samples", "num-samples", "size", "dataset-size"), "examples"),
    **dict.fromkeys(("memory", "vram", "gpu-mem"), "gpu_memory"),
    **dict.fromkeys(("tokens", "seq-len", "max-length", "sequence-length", "max-seq-length"), "length"),
    **dict.fromkeys(("version", "release"), "transformers"),
}


class InvalidFactError(ValueError):
    def __init__(self, message: str, meant: str | None = None) -> None:
        super().__init__(message)
        self.meant = meant  # text to put in its place


def known_name(written: str, names: Iterable[str] = FACTS) -> str:
    """The name in its one spelling. Libraries are known by their import names too."""
    names = tuple(names)
    name = written.lower().replace("_", "-")
    for spelling in (_ALIASES.get(name, name), name.replace("-", "_")):
        if spelling in names:
            return spelling
    if meant := _OTHER_WORDS.get(name) or closest(name, names, 0.7):
        raise InvalidFactError(f"{shortened(written)!r} is not known. Did you mean {meant!r}?", meant)
    raise InvalidFactError(f"{shortened(written)!r} is not known. Use {listed(names, 'or')}.")


def read_fact(name: str, written: object, origin: Origin, span: Span | None = None) -> Supplied:
    if name == "examples":
        return Supplied(examples=exact(_count(name, written), origin, span))
    if name == "devices":
        return Supplied(devices=exact(_count(name, written), origin, span))
    if name == "length":
        return Supplied(length=exact(_count(name, written), origin, span))
    if name == "gpu_memory":
        return Supplied(gpu_memory=exact(_gibibytes(written), origin, span))
    if name != "parallel":
        return Supplied(versions={name: exact(_release(name, written), origin, span)})
    match str(written).lower():
        case "ddp":
            return Supplied(parallel="ddp")
        case "dp":
            return Supplied(parallel="dp")
    raise InvalidFactError(
        f"parallel is 'ddp' (a process for each device, as with FSDP and DeepSpeed too) or 'dp' "
        f"(one process over several GPUs), not {_shown(written)}."
    )


def _count(name: str, written: object) -> int:
    text = str(int(written) if isinstance(written, float) and written.is_integer() else written).strip()
    if re.fullmatch(r"\d+(_\d+)*|\d{1,3}(,\d{3})+", text, re.ASCII):
        digits = re.sub("[_,]", "", text)
        if len(digits) > MAX_DIGITS:
            raise InvalidFactError(f"{name} has more than {MAX_DIGITS} digits.")
        if int(digits):
            return int(digits)
    meant = _meant_count(text)
    remedy = f" Did you mean {meant}?" if meant else ""
    raise InvalidFactError(f"{name} must be a whole number above 0, not {_shown(written)}.{remedy}", meant)


def _meant_count(text: str) -> str | None:
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", text):
        return text.replace(".", "")
    if short := re.fullmatch(r"(\d{1,12}(?:\.\d{1,3})?)(k|m|e\d|)", text.lower()):
        figure, scale = short.groups()
        count = float(figure + {"k": "e3", "m": "e6"}.get(scale, scale))
        return str(int(count)) if count >= 1 and count.is_integer() else None
    return None


def _gibibytes(written: object) -> float:
    """A card that is sold as 24 GB holds 24 GiB."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:gi?b?)?", str(written).strip(), re.ASCII | re.IGNORECASE)
    if found and 0 < float(found[1]) <= MAX_GPU_MEMORY:
        return float(found[1])
    raise InvalidFactError(f"gpu_memory must be the GiB on one device, such as 24, not {_shown(written)}.")


def _release(name: str, written: object) -> Release:
    if isinstance(written, float):
        raise InvalidFactError(
            f'{name} must be in quotes, as in {name} = "4.50": as a number, 4.50 is the same as 4.5.'
        )
    if isinstance(written, str) and (release := Release.parse(written)):
        return release
    inside = re.search(r"\d+[.,]\d+(\.\d+)?", str(written))
    meant = inside.group().replace(",", ".") if inside else None
    remedy = f" Did you mean {meant}?" if meant else ""
    raise InvalidFactError(f"{name} must be a release such as 4.51, not {_shown(written)}.{remedy}", meant)


def _shown(written: object) -> str:
    return "nothing" if written == "" else shortened(repr(written), 30)
