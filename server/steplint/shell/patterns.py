"""Shell patterns: braces, and the matching behind `case` and `${name%pattern}`."""

import re
from fnmatch import fnmatchcase

MAX_SUBJECT = 300  # matching tries every stretch of the text
MAX_ALTERNATIVES = 1_000

BRACES = re.compile(r"\{(?:(-?\d{1,9})\.\.(-?\d{1,9})(?:\.\.-?([1-9]\d{0,8}))?|([^{},]*,[^{}]*))\}")


def alternatives(braces: re.Match[str]) -> list[str] | None:
    """What `{1..4}` or `{a,b}` stands for; None if that is too much."""
    if braces[4]:
        return braces[4].split(",")
    first, last, step = int(braces[1]), int(braces[2]), int(braces[3] or 1)
    numbers = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    padded = any(re.match(r"-?0\d", end) for end in braces.group(1, 2))
    width = max(len(braces[1]), len(braces[2])) if padded else 0
    return [f"{number:0{width}}" for number in numbers] if len(numbers) <= MAX_ALTERNATIVES else None


def literally(text: str) -> str:
    """A pattern that matches `text` alone."""
    return re.sub(r"[*?[]", r"[\g<0>]", text)


def matches(text: str, pattern: str) -> bool | None:
    if re.search(r"\[[:=.]|[?*+@!]\(|\\", pattern) or max(len(text), len(pattern)) > MAX_SUBJECT:
        return None
    return fnmatchcase(text, pattern.replace("[^", "[!"))


def trimmed(text: str, operator: str, pattern: str) -> str | None:
    """`${text#pattern}`, with `##`, `%` or `%%` too."""
    if matches(text, pattern) is None:
        return None
    cuts = range(len(text) + 1)
    for cut in reversed(cuts) if operator in ("##", "%") else cuts:
        removed, kept = (text[:cut], text[cut:]) if operator[0] == "#" else (text[cut:], text[:cut])
        if matches(removed, pattern):
            return kept
    return text


def replaced(text: str, operator: str, pattern: str, replacement: str) -> str | None:
    """`${text/pattern/replacement}`, or with `//` every match."""
    if matches(text, pattern) is None or operator not in ("/", "//") or "&" in replacement or not text:
        return None
    result, start = "", 0
    while start < len(text):
        longest = len(text) if "*" in pattern else min(start + len(pattern), len(text))
        end = next((end for end in range(longest, start, -1) if matches(text[start:end], pattern)), start)
        result += replacement if end > start else text[start]
        if end > start and operator == "/":
            return result + text[end:]
        start = max(end, start + 1)
    return result
