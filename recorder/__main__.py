"""`python -m recorder` records again what the tests replay. See docs/contributing/recordings.md."""

import argparse
from importlib import import_module
from pathlib import Path


def main() -> None:
    suites = sorted(path.parent.name for path in Path(__file__).parent.glob("*/record.py"))
    parser = argparse.ArgumentParser(prog="python -m recorder", description="Record the real libraries.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(suites)}; default: all")
    parser.add_argument("--release", action="append", default=[], help="only this release; may be repeated")
    options = parser.parse_args()
    if strangers := set(options.suites) - set(suites):
        parser.error(f"there is no suite named {min(strangers)}")
    for suite in options.suites or suites:
        import_module(f"recorder.{suite}.record").record(options.release)


main()
