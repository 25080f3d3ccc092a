"""Fuzzes the shell reader and all that turns its commands into launches.

Run it with atheris installed: `python fuzz/shell.py -max_total_time=60 -timeout=5`. Short launch scripts make
a good starting corpus.
"""

import sys

import atheris

with atheris.instrument_imports(include=["steplint"]):
    from steplint.launch.commands import documented_launches, find_launches, shell_findings
    from steplint.model.files import Unreadable
    from steplint.text.source import Document, Language

COMMANDS = ("swift", "trl")


class NoFiles:
    """Keeps generated paths away from the disk."""

    def read(self, path: str) -> Unreadable:
        return Unreadable(path, "no such file")

    def is_file(self, path: str) -> bool:
        return False

    is_folder = is_file

    def variable(self, name: str) -> None:
        return None


def check(data: bytes) -> None:
    text, files = data.decode(errors="replace"), NoFiles()
    source = Document.of_text("/project/run.sh", text).source()
    whole = source.span(0, len(text))
    launches = find_launches(source, files, COMMANDS)
    launches += find_launches(
        Document.of_text(source.path, text, Language.PYTHON).source(), files, COMMANDS, within=whole
    )
    launches += documented_launches(Document.of_text(source.path, text, Language.MARKDOWN), files, COMMANDS)
    spans = [fault.span for fault in shell_findings(source)]
    for launch in launches:
        spans += [launch.span, *(word.span for word in launch.words)]
        spans += filter(None, (flag.key for flag in launch.flags.given.values()))
    assert all(whole.covers(span) and span.start <= span.end for span in spans)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
