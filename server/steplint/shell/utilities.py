"""What the small programs that scripts compute with would print. None means unknown."""

import os
import re
from collections.abc import Callable

from steplint.shell.arithmetic import CalculationError, calculate
from steplint.shell.patterns import MAX_ALTERNATIVES

_INTEGER = re.compile(r"-?\d{1,18}")


def printed_by(name: str, words: list[str], given: str | None) -> str | None:
    """`given` is the standard input."""
    if name in _PROGRAMS:
        return _PROGRAMS[name](words) if words else None
    if name in _FILTERS and given is not None:
        return _FILTERS[name](words, given)
    return None


def _expr(words: list[str]) -> str | None:
    if not all(_INTEGER.fullmatch(word) or word in ("+", "-", "*", "/", "%", "(", ")") for word in words):
        return None
    try:
        return f"{calculate(' '.join(str(int(w)) if _INTEGER.fullmatch(w) else w for w in words))}\n"
    except CalculationError:
        return None


def _seq(words: list[str]) -> str | None:
    separator = "\n"
    if words[0].startswith("-s") and words[1:]:
        separator, words = (words[0][2:], words[1:]) if words[0][2:] else (words[1], words[2:])
    if not 0 < len(words) < 4 or not all(map(_INTEGER.fullmatch, words)):
        return None
    *before, last = map(int, words)
    first, step = [*before, 1, 1][:2]
    if not step or (last - first) // step > MAX_ALTERNATIVES:
        return None
    return separator.join(map(str, range(first, last + (1 if step > 0 else -1), step))) + "\n"


def _dirname(words: list[str]) -> str:
    return f"{os.path.dirname(words[-1].rstrip('/') or '/') or '.'}\n"


def _basename(words: list[str]) -> str | None:
    if re.match(r"--?\w", words[0]):
        return None
    path, *suffix = words[1:] if words[0] == "--" and words[1:] else words
    return f"{os.path.basename(path.rstrip('/')).removesuffix(''.join(suffix))}\n"


def _printf(words: list[str]) -> str | None:
    template, *values = words
    template = template.replace("\\n", "\n")
    slots = re.findall(r"%(.?)", template)
    if "\\" in template or template.startswith("-") or len(slots) != len(values):
        return None
    if not all(
        s == "s" or (s == "d" and re.fullmatch(r"-?[1-9]\d*|0", v))
        for s, v in zip(slots, values, strict=True)
    ):
        return None
    return template.replace("%d", "%s") % tuple(values)


def _bc(words: list[str], given: str) -> str | None:
    """Only sums of whole numbers, and only while `bc` prints a whole number."""
    scale, _, expression = given.strip().rpartition(";")
    decimals = scale.replace(" ", "") != "scale=0" if scale else bool(words)
    if not re.fullmatch(r"(?:[-+*/%()\s]|[1-9]\d{0,8}\b|0\b)+", expression) or "**" in expression:
        return None
    return None if decimals and re.search("[/%]", expression) else _expr(re.findall(r"\d+|\S", expression))


def _tr(words: list[str], given: str) -> str | None:
    *options, last = [word.replace("\\n", "\n") for word in words] or [""]
    if any(re.search(r".-.|[\\[]", word) for word in (*options, last)):
        return None
    if options in (["-d"], ["-cd"], ["-dc"]):
        return "".join(character for character in given if (character in last) == ("c" in options[0]))
    if len(options) != 1 or not last or re.match(r"-\w", options[0]):
        return None
    return given.translate(
        str.maketrans(options[0], last.ljust(len(options[0]), last[-1])[: len(options[0])])
    )


def _wc(words: list[str], given: str) -> str | None:
    counts = {"-l": given.count("\n"), "-w": len(given.split()), "-c": len(given.encode(errors="replace"))}
    return f"{counts[words[0]]}\n" if len(words) == 1 and words[0] in counts else None


def _awk(words: list[str], given: str) -> str | None:
    """`print NF`, which counts the GPUs in a list, and `print $1`."""
    found = re.fullmatch(r"(?:-F ?([,:;/_ ]) )?\{ ?print (?:NF|\$([1-9]));? ?\}", " ".join(words))
    if not found:
        return None
    rows = [line.split((found[1] or " ").strip() or None) if line else [] for line in given.splitlines()]
    return "".join(f"{''.join(row[int(found[2]) - 1 :][:1]) if found[2] else len(row)}\n" for row in rows)


def _cut(words: list[str], given: str) -> str | None:
    found = re.fullmatch(r"-d ?(.) -f ?([1-9])", " ".join(words))
    if not found:
        return None
    rows = [line.split(found[1]) for line in given.splitlines()]
    return "".join(f"{''.join(row[int(found[2]) - 1 :][:1] if row[1:] else row)}\n" for row in rows)


def _grep(words: list[str], given: str) -> str | None:
    if len(words) != 2 or words[0] != "-o" or words[1] not in (",", "[0-9]", r"[0-9]\+"):
        return None
    return "".join(f"{found}\n" for found in re.findall(words[1].replace("\\", ""), given))


_PROGRAMS: dict[str, Callable[[list[str]], str | None]] = {
    "basename": _basename,
    "dirname": _dirname,
    "expr": _expr,
    "printf": _printf,
    "seq": _seq,
}
_FILTERS: dict[str, Callable[[list[str], str], str | None]] = {
    "awk": _awk,
    "bc": _bc,
    "cut": _cut,
    "grep": _grep,
    "tr": _tr,
    "wc": _wc,
}
