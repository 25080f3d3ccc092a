"""Tries a config that no command names through the script that takes one with `--config`."""

import os
import re
from collections.abc import Iterable
from functools import partial
from itertools import islice

from steplint.configs.loading import load_config
from steplint.configs.origins import ConfigOrigin
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.declaration import Declaration, Role
from steplint.model.files import Files
from steplint.model.launch import Launch, Word
from steplint.model.paths import working_folders
from steplint.model.value import exact
from steplint.runs.link.inputs import NOTHING, EvaluationInputs
from steplint.runs.link.launching import launched
from steplint.text.source import Document
from steplint.text.span import Span
from steplint.trainer import catalog

MAX_SCRIPTS = 8

_NAME = r"((?:config|cfg|recipe|yaml)(?:[_-](?:file|path))?)"
_OPTION = re.compile(
    rf"""(?:argument|option|Option)\(\s*(?:(?:["']-\w["']|\.\.\.|None),\s*)?["'](--)?{_NAME}["']"""
)
_PARAMETER = re.compile(rf"\b{_NAME}: [^\n]*\btyper\.(Option|Argument)\(")
_OPERAND = re.compile(r"""argv\[1\]\.endswith\(\(?["']\.(?:ya?ml|json)|H4ArgumentParser\(""")
_COUNTS = ("per_device_train_batch_size", "gradient_accumulation_steps", "num_train_epochs", "max_steps")


def tried(
    config: Document, scripts: Iterable[Document], files: Files, inputs: EvaluationInputs
) -> list[Declaration]:
    """The runs of the one script that its keys fit. Among several, their names must tell which is meant."""
    takers = {script.path: (script, flag) for script in scripts if (flag := _config_flag(script)) is not None}
    fitting = {}
    for script, flag in islice(takers.values(), MAX_SCRIPTS):
        trial = partial(_if_fitting, config.path, script.path, flag, files, inputs)
        # So that a keystroke in one script does not wait for the others.
        if found := files.cached(("tried", config.path, script.path, inputs == NOTHING), trial, inputs):
            fitting[script.path] = found
    if len(fitting) > 1:
        words = _words(os.path.basename(os.path.dirname(config.path))) | _words(os.path.basename(config.path))
        own = {path: _words(os.path.basename(path)) for path in fitting}
        telling = words - set.intersection(*own.values())
        fitting = {path: found for path, found in fitting.items() if own[path] & telling}
    return next(iter(fitting.values())) if len(fitting) == 1 else []


def _if_fitting(
    config_path: str, script_path: str, flag: str, files: Files, inputs: EvaluationInputs
) -> list[Declaration]:
    """It reads both files itself, so that a change to either outdates it."""
    config, script = files.read(config_path), files.read(script_path)
    if not isinstance(config, Document) or not isinstance(script, Document):
        return []
    found = launched(_launch(script, flag, config, files), files, inputs)
    return found if all(_fits(each, config, script, files) for each in found) else []


def _config_flag(script: Document) -> str | None:
    """Empty where the config is an operand."""
    code = script.source().text
    if option := _OPTION.search(code):
        return f"--{option[2]}" if option[1] else ""
    if parameter := _PARAMETER.search(code):
        return f"--{parameter[1].replace('_', '-')}" if parameter[2] == "Option" else ""
    return "--config" if "parse_args_and_config(" in code else "" if _OPERAND.search(code) else None


def _launch(script: Document, flag: str, config: Document, files: Files) -> Launch:
    span, origin = Span.start_of(config.path), ConfigOrigin.TRIED(os.path.basename(config.path))
    path, name = Word(exact(config.path, origin, span), span), flag.lstrip("-").replace("-", "_")
    folders = working_folders(os.path.dirname(script.path), files)
    directory = next((each for each in folders if config.path.startswith(os.path.join(each, ""))), folders[0])
    return Launch(
        span=span,
        launcher="python",
        program=os.path.basename(script.path),
        script=script.path,
        words=(Word(exact(flag, origin, span), span), path) if flag else (path,),
        operands=() if flag else (path,),
        flags=Arguments({name: Argument(name, path.value, Syntax.FLAG)} if flag else {}),
        directory=directory,
        tried=True,
    )


def _fits(found: Declaration, config: Document, script: Document, files: Files) -> bool:
    """The script finds its counts there, takes those that are there, and refuses none of the keys."""
    given = found.arguments.given
    if not found.class_name or not any(site.role is Role.CONFIG for site in found.sites):
        return False
    if not all(found.arguments.get(name).known for name in _COUNTS):
        return False
    keys = (load_config(config.path, files, found.loader or "pyyaml").nested or Arguments()).given
    if any(name in keys and name not in given and name not in script.source().text for name in _COUNTS):
        return False
    passed_on = {name for name, each in given.items() if each.key and each.key.path == config.path}
    return found.own_fields is None or passed_on <= catalog.names(found.class_name) | found.own_fields


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", os.path.splitext(name)[0].lower()))
