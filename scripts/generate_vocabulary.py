"""Regenerates the tables of the frameworks' own keys from their wheels, which are read and never imported.

    python scripts/generate_vocabulary.py

Each table is that of the newest release in the framework's manifest. Its last column, a key's meaning,
is written in the table and is kept.
"""

import ast
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from zipfile import ZipFile

from steplint.environment import parameters as syntax
from steplint.frameworks.manifests import MANIFESTS
from steplint.frameworks.vocabulary import Option, options, table_of

# For each library: the classes that its parser is given, and the folders that define them and their bases.
ROOTS = {
    "llamafactory": (
        (
            "ModelArguments",
            "DataArguments",
            "TrainingArguments",
            "FinetuningArguments",
            "GeneratingArguments",
        ),
        ("llamafactory/hparams/",),
    ),
    "ms-swift": (
        ("RLHFArguments", "PretrainArguments"),
        ("swift/arguments/", "swift/trainers/arguments", "swift/rlhf_trainers/args_mixin", "swift/ray"),
    ),
    "axolotl": (("AxolotlInputConfig",), ("axolotl/utils/schemas/",)),
    "sentence-transformers": (("BaseTrainingArguments",), ("sentence_transformers/base/",)),
}
# Keys that a command takes out of a recipe before its parser sees them.
BESIDES = {"ms-swift": ["ENV\tdict\t\t"]}

# Unions of classes that have a name of their own.
ALIASES = {"DatasetConfig": ["SFTDataset", "DPODataset", "KTODataset"]}

Classes = dict[str, ast.ClassDef]


def classes_in(wheel: Path, folders: tuple[str, ...]) -> Classes:
    with ZipFile(wheel) as archive:
        paths = [path for path in archive.namelist() if path.startswith(folders) and path.endswith(".py")]
        modules = [ast.parse(archive.read(path)) for path in paths]
    return {node.name: node for module in modules for node in module.body if isinstance(node, ast.ClassDef)}


def fields(name: str, classes: Classes) -> Iterator[ast.AnnAssign]:
    """Those of its bases first, so that its own win."""
    for base in map(syntax.last_name, reversed(classes[name].bases)):
        if base in classes and base != name:
            yield from fields(base, classes)
    yield from (statement for statement in classes[name].body if isinstance(statement, ast.AnnAssign))


def choices(annotation: ast.expr, classes: Classes) -> list[str]:
    """Of a Literal or an enum, unless any text will do."""
    alternatives = syntax.alternatives(annotation)
    found: list[str] = []
    for alternative in alternatives:
        if isinstance(alternative, ast.Subscript) and syntax.last_name(alternative.value) == "Literal":
            found += syntax.strings(alternative.slice)
        elif (enum := classes.get(syntax.last_name(alternative))) and "Enum" in ast.unparse(enum).split("\n")[
            0
        ]:
            members = (member.value for member in enum.body if isinstance(member, ast.Assign))
            found += (text for member in members for text in syntax.strings(member))
    return found


def row(field: ast.AnnAssign, classes: Classes) -> str | None:
    name, default = syntax.last_name(field.target), field.value
    if isinstance(default, ast.Call):
        keywords = syntax.keywords(default)
        if syntax.literal(keywords.get("init")) is False:
            return None
        default = keywords.get("default")
    if name.startswith("_") or syntax.last_name(field.annotation) == "ClassVar":
        return None
    written = ast.unparse(default) if isinstance(default, ast.Constant | ast.UnaryOp) else ""
    return "\t".join(
        [name, syntax.type_text(field.annotation), written, " ".join(choices(field.annotation, classes))]
    )


def nested_rows(field: ast.AnnAssign, classes: Classes) -> Iterator[str]:
    """The keys of the classes that its type names, as `datasets.path`.  The first to have a key wins."""
    nodes = [node for node in ast.walk(field.annotation) if isinstance(node, ast.Name)]
    named = (node.id for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)))
    inner = [
        each
        for name in named
        for holder in ALIASES.get(name, [name])
        if holder in classes
        for each in fields(holder, classes)
    ]
    for each in {syntax.last_name(each.target): each for each in reversed(inner)}.values():
        if line := row(each, classes):
            yield f"{syntax.last_name(field.target)}.{line}"


def table(library: str, folder: str, old: Mapping[str, Option]) -> str:
    flags = ("--quiet", "--no-deps", "--only-binary=:all:", "--ignore-requires-python", f"--dest={folder}")
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "download",
            *flags,
            f"{library}=={MANIFESTS.libraries[library].newest}",
        ],
        check=True,
    )
    roots, folders = ROOTS[library]
    classes = classes_in(next(Path(folder).glob("*.whl")), folders)
    last = {syntax.last_name(field.target): field for root in roots for field in fields(root, classes)}
    rows = [*filter(None, (row(field, classes) for field in last.values())), *BESIDES.get(library, [])]
    rows += (line for field in last.values() if row(field, classes) for line in nested_rows(field, classes))
    meanings = {name: option.meaning for name, option in old.items()}
    return "".join("\t".join([line, meanings.get(line.split("\t")[0], "")]) + "\n" for line in sorted(rows))


def main() -> None:
    for manifest in MANIFESTS:
        for library in {library.name for library in manifest.libraries} & set(ROOTS):
            with tempfile.TemporaryDirectory() as folder:
                text = table(library, folder, options(manifest.folder))
                table_of(manifest.folder).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
