"""The rules' documentation, made from their docstrings. `scripts/generate_rule_pages.py` saves it."""

from steplint.rules.registry import RULES

GROUP_TITLES = {
    "crashes": "Crashes",
    "waste": "Runs that do other than they say",
    "resuming": "Resuming",
    "reading": "Files, comments and settings",
}


def page(name: str) -> str:
    """Markdown."""
    rule = RULES[name]
    opt_in = "" if rule.default else f"Off by default: turn it on with `--select {name}` or `select`.\n\n"
    return f"# {name}\n\n{rule.summary}\n\n{opt_in}{rule.explanation}\n"
