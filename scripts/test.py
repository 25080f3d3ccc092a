"""Sets up what the tests need, builds the extension, and runs them all."""

import argparse
import sys

from node_tests import missing_editors, run_in_node
from toolchain import BUILD, python_environment, real_python, run, say, succeeds
from vsix import build_vsix

HELP = "docs/contributing/development.md"
PYTEST = ("-m", "pytest", "-q", "--numprocesses=auto", "--maxprocesses=8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--require-editors", action="store_true", help="fail where an editor is missing")
    parser.add_argument(
        "--python-only", action="store_true", help="run only pytest, in an environment for this Python"
    )
    options = parser.parse_args()
    if options.python_only:
        folder = BUILD / f"venv-{sys.version_info.major}.{sys.version_info.minor}"
        run(python_environment(dev=True, folder=folder), *PYTEST)
        return

    missing = missing_editors()
    if missing and options.require_editors:
        sys.exit("\n".join(f"The real {editor} tests cannot run: {why}." for editor, why in missing.items()))
    python = python_environment(dev=True)
    vsix = build_vsix(python)
    say("Python tests")
    results = {"Python tests": succeeds(python, *PYTEST)}
    say("Client tests")
    results["Client tests"] = run_in_node("client/test/*.test.ts", vsix)
    if "VS Code" not in missing:
        say("Real VS Code tests")
        results["Real VS Code tests"] = run_in_node("tests/editors/vscode/*.test.ts", vsix)

    say("Summary")
    for name, passed in results.items():
        print(f"{name}: {'passed' if passed else 'FAILED'}")
    for editor, why in missing.items():
        print(f"Real {editor} tests: SKIPPED, because {why}. See {HELP}.")
    if not real_python():
        print(f"Tests on the real libraries: SKIPPED, because STEPLINT_TEST_PYTHON is not set. See {HELP}.")
    sys.exit(0 if all(results.values()) else 1)


if __name__ == "__main__":
    main()
