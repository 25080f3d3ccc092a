"""Regenerates the catalog of arguments from the released wheels, which are read and never imported.

    python scripts/generate_catalog.py WHEELS [--offline]

WHEELS is a folder that keeps the downloads (about 2 GB), so a later run fetches only new releases.
"""

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from zipfile import ZipFile

from steplint.environment.package_source import Package
from steplint.model.release import Release
from steplint.trainer.catalog import COMPUTED, TABLES, Parameter

OLDEST = {"transformers": Release(4, 17, 0), "trl": Release(0, 7, 0)}
TRL_METHODS = ("SFT", "DPO", "KTO", "ORPO", "CPO", "Reward", "GRPO", "RLOO", "GKD", "OnlineDPO")
CLASSES = {
    "transformers": [
        "TrainingArguments",
        "Seq2SeqTrainingArguments",
        "Trainer",
        "Seq2SeqTrainer",
        "AcceleratorConfig",
    ],
    "trl": [
        *(method + kind for method in TRL_METHODS for kind in ("Config", "Trainer")),
        *("ModelConfig", "ScriptArguments", "DatasetMixtureConfig"),
    ],
}


@dataclass
class Row:
    name: str
    details: str
    since: Release
    until: Release | None = None

    def __str__(self) -> str:
        return f"{self.name}\t{self.since}\t{self.until or '-'}\t{self.details}"


def describe(parameter: Parameter) -> str:
    """The last column of a parameter's row: what differs from a plain optional argument."""
    details = {
        key: value
        for key, value in parameter._asdict().items()
        if key not in ("name", "doc") and value is not None and (value or key == "default")
    }
    if parameter.default == COMPUTED:
        del details["default"]
        details["computed"] = True
    return json.dumps(details)


def pip(*words: str) -> str:
    return subprocess.run(
        [sys.executable, "-m", "pip", *words], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def download(library: str, folder: Path) -> None:
    listing = pip("index", "versions", "--ignore-requires-python", library).partition("Available versions:")[
        2
    ]
    published = {Release.parse(version) for version in re.findall(r"\d+\.\d+\.\d+", listing)}
    for release in sorted(filter(None, published - wheels(library, folder).keys())):
        if release >= OLDEST[library]:
            print(f"downloading {library} {release}", file=sys.stderr)
            options = ("--no-deps", "--only-binary=:all:", "--ignore-requires-python", f"--dest={folder}")
            pip("download", *options, f"{library}=={release}")


def wheels(library: str, folder: Path) -> dict[Release, Path]:
    found = {Release.parse(path.name.split("-")[1]): path for path in folder.glob(f"{library}-*.whl")}
    return {release: found[release] for release in sorted(filter(None, found)) if release >= OLDEST[library]}


def read_wheel(library: str, wheel: Path) -> dict[str, list[tuple[str, str]]]:
    with ZipFile(wheel) as archive:
        paths = set(archive.namelist())
        package = Package(library, lambda path: archive.read(path).decode() if path in paths else None)
        return {
            name: [(each.name, describe(each)) for each in (package.parameters(name) or {}).values()]
            for name in CLASSES[library]
        }


def merge(rows: list[Row], current: list[tuple[str, str]], release: Release) -> None:
    """Ends the rows that `release` changed or moved, and inserts its own where they keep its order."""
    live = [index for index, row in enumerate(rows) if row.until is None]
    before = [(rows[index].name, rows[index].details) for index in live]
    changes = SequenceMatcher(None, before, current, autojunk=False).get_opcodes()
    for change, old_start, old_end, new_start, new_end in reversed(changes):
        if change != "equal":
            for index in live[old_start:old_end]:
                rows[index].until = release
            place = live[old_end] if old_end < len(live) else len(rows)
            rows[place:place] = [Row(*entry, release) for entry in current[new_start:new_end]]


def table(library: str, folder: Path) -> str:
    found = wheels(library, folder)
    classes: dict[str, list[Row]] = {name: [] for name in CLASSES[library]}
    minor = None
    for release, wheel in found.items():
        # A minor's first wheel also speaks for the patches before it, which were withdrawn.
        since = release if release[:2] == minor else release._replace(patch=0)
        minor = release[:2]
        for name, current in read_wheel(library, wheel).items():
            merge(classes[name], current, since)
    paragraphs = ("\n".join([name, *map(str, rows)]) for name, rows in classes.items())
    return "\n\n".join([" ".join(map(str, found)), *paragraphs]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheels", type=Path)
    parser.add_argument("--offline", action="store_true", help="use only the wheels that are there")
    options = parser.parse_args()
    for library in CLASSES:
        if not options.offline:
            download(library, options.wheels)
        if not wheels(library, options.wheels):
            parser.error(f"{options.wheels} holds no wheel of {library}")
        Path(TABLES, f"{library}.tsv").write_text(table(library, options.wheels), encoding="utf-8")


if __name__ == "__main__":
    main()
