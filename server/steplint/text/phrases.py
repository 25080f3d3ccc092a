"""Numbers and names as every message writes them."""

from collections.abc import Iterable


def number(value: float) -> str:
    """24,024 and 4.96; a whole float reads as a whole number."""
    if isinstance(value, int) or (value.is_integer() and abs(value) < 1e15):
        return f"{int(value):,}"
    return f"{value:,.4f}".rstrip("0").rstrip(".") if 0.01 <= abs(value) < 1e15 else f"{value:.4g}"


def counted(value: float, noun: str, plural: str = "") -> str:
    """1 step, 2 steps, 3 batches."""
    plural = plural or noun + ("es" if noun.endswith(("tch", "ss")) else "s")
    return f"{number(value)} {noun if value == 1 else plural}"


def size(value: float) -> str:
    """Bytes, to two figures or more: 640 MiB, 1.4 GiB, 11 GiB."""
    power = 4 if value >= 2**40 else 3 if value >= 1000 * 2**20 else 2
    amount = value / 1024**power
    return f"{amount:,.{0 if amount >= 9.95 else 1}f} {'MGT'[power - 2]}iB"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *rest, last = [*items] or [""]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def shortened(text: str, limit: int = 60) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def closest(word: str, choices: Iterable[str], cutoff: float = 0.75) -> str | None:
    """What a misspelt word was probably meant to be."""
    from difflib import get_close_matches  # rarely needed, and slow to import

    return next(iter(get_close_matches(word, list(choices), 1, cutoff)), None)
