"""Regenerates what completion offers beyond the frameworks' own keys: nested keys, and open choices.

    python scripts/generate_suggestions.py

An open choice is one that a plugin may add to, so no rule checks a value against these. `@name` stands for
the choices of that argument of the Trainer. The wheels are read and never imported.
"""

import ast
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from generate_vocabulary import Classes, classes_in, fields, row

from steplint.frameworks.manifests import MANIFESTS
from steplint.ide.completion.suggestions import TABLES


def nested(parent: str, names: list[str], classes: Classes) -> Iterator[str]:
    """The first class that has a key describes it."""
    found = {ast.unparse(field.target): field for name in reversed(names) for field in fields(name, classes)}
    yield from (f"{parent}.{line}" for field in found.values() if (line := row(field, classes)))


def choices(name: str, values: list[str]) -> str:
    return f"{name}\t\t\t{' '.join(values)}"


def text(wheel: Path, path: str) -> str:
    with ZipFile(wheel) as archive:
        return archive.read(path).decode()


def axolotl(wheel: Path) -> Iterator[str]:
    classes = classes_in(wheel, ("axolotl/utils/schemas/",))
    for field in fields("AxolotlInputConfig", classes):
        named = dict.fromkeys(re.findall(r"\w+", ast.unparse(field.annotation)))
        yield from nested(ast.unparse(field.target), [name for name in named if name in classes], classes)
    yield choices("adapter", ["lora", "qlora", "llama-adapter"])
    yield choices("optimizer", ["@optim"])
    yield choices("lr_scheduler", ["@lr_scheduler_type", "one_cycle", "rex"])
    yield choices("datasets.type", ["alpaca", "chat_template", "completion", "input_output"])


def llamafactory(wheel: Path) -> Iterator[str]:
    templates = text(wheel, "llamafactory/data/template.py")
    yield choices("template", re.findall(r'(?m)^register_template\(\s+name="(.+?)"', templates))
    methods = text(wheel, "llamafactory/extras/constants.py").partition("class QuantizationMethod")[2]
    yield choices("quantization_method", re.findall(r'= "(\w+)"', methods.partition("\nclass ")[0]))


def swift(wheel: Path) -> Iterator[str]:
    templates = re.findall(r"(?m)^    \w+ = '(.+)'", text(wheel, "swift/template/constant.py"))
    yield choices("template", list(dict.fromkeys(templates)))
    tuners = text(wheel, "swift/arguments/base_args/base_args.py").partition("def get_supported_tuners")[2]
    yield choices("tuner_type", re.findall(r"'(\w+)'", tuners.partition("}")[0]))


def transformers(wheel: Path) -> Iterator[str]:
    classes = classes_in(wheel, ("transformers/trainer_pt_utils.py",))
    yield from nested("accelerator_config", ["AcceleratorConfig"], classes)
    yield "gradient_checkpointing_kwargs.use_reentrant\tbool\t\t"
    schedules = ast.parse(text(wheel, "transformers/optimization.py")).body
    public = (node for node in schedules if isinstance(node, ast.FunctionDef) and "schedule" in node.name)
    options = {each.arg for node in public if node.name.startswith("get_") for each in node.args.args}
    given = {"optimizer", "name", "num_warmup_steps", "num_training_steps", "scheduler_specific_kwargs"}
    yield from (f"lr_scheduler_kwargs.{name}\t\t\t" for name in options - given)


def main() -> None:
    readers = {
        "axolotl": axolotl,
        "llamafactory": llamafactory,
        "ms-swift": swift,
        "transformers": transformers,
    }
    for library, rows in readers.items():
        with tempfile.TemporaryDirectory() as folder:
            options = ("--quiet", "--no-deps", "--only-binary=:all:", "--ignore-requires-python")
            wanted = f"{library}=={MANIFESTS.libraries[library].newest}"
            subprocess.run(
                [sys.executable, "-m", "pip", "download", *options, "-d", folder, wanted], check=True
            )
            table = {line.partition("\t")[0]: line for line in rows(next(Path(folder).glob("*.whl")))}
        lines = "".join(f"{line}\n" for line in sorted(table.values()))
        Path(TABLES, f"{library}.tsv").write_text(lines, encoding="utf-8")


if __name__ == "__main__":
    main()
