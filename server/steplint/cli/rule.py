"""`steplint rule`: lists the rules, or explains one."""

import argparse

from steplint.cli.terminal import BOLD, FAILURE, print_error, styled
from steplint.rules.pages import GROUP_TITLES, page
from steplint.rules.registry import RULES
from steplint.rules.suppression import no_such_rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain")


def run(options: argparse.Namespace) -> int:
    if options.name is None:
        print("\n\n".join(map(_listing, GROUP_TITLES)))
    elif options.name in RULES:
        print(page(options.name), end="")
    else:
        print_error(no_such_rule(options.name, RULES))
        return FAILURE
    return 0


def _listing(group: str) -> str:
    width = max(map(len, RULES))
    rows = (
        f"  {name:{width}}  {rule.summary.replace('`', '')}{'' if rule.default else ' (off by default)'}"
        for name, rule in RULES.items()
        if rule.group == group
    )
    return "\n".join([styled(GROUP_TITLES[group], BOLD), *rows])
