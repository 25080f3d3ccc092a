"""Builds the extension, prints the numbers of examples/, and opens them in VS Code if it is there."""

import argparse
import shutil

from toolchain import ROOT, python_environment, run, say, succeeds
from vsix import build_vsix

EDITORS = (
    "code",
    "code-insiders",
    "codium",
    "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code",
)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    python = python_environment(dev=False)
    vsix = build_vsix(python).relative_to(ROOT)
    say("steplint explain --brief examples")
    run(python, "-m", "steplint", "explain", "--brief", "examples")

    editor = next(filter(None, map(shutil.which, EDITORS)), None)
    if editor is None:
        say(f"VS Code was not found. To install the extension later: code --install-extension {vsix}")
        return
    say(f"Installing {vsix} in VS Code, and opening the examples")
    first = min((ROOT / "examples" / "forum").glob("*.py"))
    opened = succeeds(editor, "--install-extension", vsix, "--force") and succeeds(editor, "examples", first)
    if not opened:
        say(f"VS Code did not start. In it, run 'Extensions: Install from VSIX' and choose {vsix}.")


if __name__ == "__main__":
    main()
