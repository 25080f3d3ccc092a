"""Fuzzes the readers of shell scripts, Makefiles, launch.json and sweeps, and the edits to their launches.

Run it with atheris installed: `python fuzz/shell.py -max_total_time=60 -timeout=5`. Short launch scripts make
a good starting corpus.
"""

import sys

import atheris

with atheris.instrument_imports(include=["steplint"]):
    from steplint.launch.commands import documented_launches, find_launches, shell_findings
    from steplint.launch.described import debugger_script, sweep_parameters, sweep_script
    from steplint.launch.edits import device_count_edits
    from steplint.launch.embedded import notebook_script
    from steplint.launch.makefile import makefile_script
    from steplint.model.files import Files, Unreadable
    from steplint.shell.pieces import Script
    from steplint.text.source import Document, Language

COMMANDS = ("swift", "trl")


class NoFiles(Files):
    """Keeps generated paths away from the disk."""

    def read(self, path: str) -> Unreadable:
        return Unreadable(path, "no such file")

    def is_file(self, path: str) -> bool:
        return False

    is_folder = is_file

    def glob(self, pattern: str) -> tuple[str, ...]:
        return ()

    def variable(self, name: str) -> None:
        return None


def check(data: bytes) -> None:
    text, files = data.decode(errors="replace"), NoFiles()
    source = Document.of_text("/project/run.sh", text).source()
    whole = source.span(0, len(text))
    cell = Document.of_text(source.path, text, Language.PYTHON).source()
    scripts = [
        Script.of(source),
        notebook_script(cell, whole, {}),
        makefile_script(source),
        debugger_script(source),
    ]
    scripts += [sweep_script(source, sweep)] if (sweep := sweep_parameters(source)) else []
    launches = [launch for script in scripts for launch in find_launches(script, files, COMMANDS)]
    launches += documented_launches(Document.of_text(source.path, text, Language.MARKDOWN), files, COMMANDS)
    spans = [fault.span for fault in shell_findings(source)]
    for launch in launches:
        spans += [launch.span, *(word.span for word in launch.words)]
        spans += [edit.span for edits in device_count_edits(launch, 2, files) for edit in edits]
        spans += filter(None, (flag.key for flag in launch.flags.given.values()))
    assert all(whole.covers(span) and span.start <= span.end for span in spans)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
