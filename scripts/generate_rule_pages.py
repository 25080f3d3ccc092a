"""Rewrites docs/rules/ from the rules' docstrings."""

import re
from pathlib import Path
from typing import NamedTuple

from steplint.rules.pages import GROUP_TITLES, page
from steplint.rules.registry import RULES

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "rules"


class Example(NamedTuple):
    language: str
    text: str


def index() -> str:
    parts = [
        "# Rules\n\n[Checking runs](../checking.md) explains severities, selection, suppression and fixes."
    ]
    for group, title in GROUP_TITLES.items():
        rows = [
            f"| [{name}]({name}.md) | {rule.summary}{'' if rule.default else ' Off by default.'} |"
            for name, rule in RULES.items()
            if rule.group == group
        ]
        parts.append("\n".join([f"## {title}", "", "| Rule | Finds |", "|---|---|", *rows]))
    return "\n\n".join(parts) + "\n"


def examples(name: str) -> list[Example]:
    """The faulty one, then the mended one."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", RULES[name].explanation, re.MULTILINE | re.DOTALL)
    return [Example(*block) for block in blocks]


def pages() -> dict[str, str]:
    return {"README.md": index()} | {f"{name}.md": page(name) for name in RULES}


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for stale in FOLDER.glob("*.md"):
        stale.unlink()
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
