"""Joins a command with the script that it starts and the config that it passes."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from steplint.configs.loading import load_config
from steplint.configs.origins import ConfigOrigin
from steplint.configs.recipes import recipe_site, with_parent
from steplint.frameworks.manifests import MANIFESTS
from steplint.frameworks.registry import framework_of, invocation_of
from steplint.launch.commands import documented_launches
from steplint.launch.locations import locate
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration, Role, Site
from steplint.model.files import Files
from steplint.model.finding import Finding, past_limit
from steplint.model.launch import Launch, Word
from steplint.model.value import unknown
from steplint.runs.link.inputs import NOTHING, EvaluationInputs
from steplint.runs.link.written import before_launch
from steplint.runs.scan import names_trainer
from steplint.text.source import Document, Language

# Effort is counted and not timed, so that a slow machine finds the same runs as a quick one.
MAX_STEPS = 100_000
CHARACTERS_IN_A_STEP = 20  # of a config

_CONFIG_FLAGS = ("--config", "--config_file", "--config-file")
# Hand-written loops borrow the names of the Trainer's other flags, but hardly these.
_TRAINER_ONLY_FLAGS = ("save_strategy", "eval_strategy", "evaluation_strategy", "do_train", "fsdp", "optim")


class LaunchResolver:
    """Follows one file's commands. Each evaluation is bounded, but a sweep has hundreds of them."""

    def __init__(self, inputs: EvaluationInputs) -> None:
        self.inputs = inputs
        self.findings: list[Finding] = []
        self.gave_up = False
        self._steps = 0

    def follow(self, launches: Iterable[Launch], files: Files) -> Iterator[Declaration]:
        for launch in launches:
            if self._steps <= MAX_STEPS:
                yield from self._launched(launch, files)
            elif not self.gave_up:
                self.gave_up = True
                message = f"These commands take over {MAX_STEPS:,} steps to follow: the rest are left out."
                self.findings.append(past_limit(message, launch.span))

    def _launched(self, launch: Launch, files: Files) -> list[Declaration]:
        """The training runs that a command starts."""
        site = Site(Role.LAUNCHER, launch.span, launch.span)
        counts_devices = any("devices" in word.value.assumes for word in launch.words)
        declarations = self._started_by(launch, before_launch(files, launch))
        self._steps += sum(_steps_to_load(site, files) for found in declarations for site in found.sites)
        started = (
            replace(
                found,
                sites=found.sites if launch.tried else (*found.sites, site),
                installs=(*found.installs, *launch.installs),
                launch=launch,
                reads_devices=found.reads_devices or counts_devices,
            )
            for found in declarations
        )
        return [found for found in started if framework_of(found)]

    def _started_by(self, launch: Launch, files: Files) -> list[Declaration]:
        if own_command := invocation_of(launch):
            framework, invocation = own_command
            found = _configured(launch, invocation.config, invocation.overrides, framework.loader, files)
            return [replace(found, class_name=invocation.class_name)]
        script = files.read(launch.script) if launch.script else None
        if isinstance(script, Document):
            # Slow to import, and a framework's command does without it.
            from steplint.python.program import evaluate_python

            main = _main_of(launch, script) if launch.entry_point else script
            evaluation = evaluate_python(
                main, files, launch, self.inputs.workers, dict(self.inputs.lengths), manifests=MANIFESTS
            )
            self._steps += evaluation.steps
            if in_script := evaluation.declarations:
                return [found for found in in_script if not found.uncalled] or list(in_script)
            if not _hands_on_to_trainer(script, launch):
                return []
        return [_configured(launch, _config_word(launch), launch.flags, "pyyaml", files)]


def launched(launch: Launch, files: Files, inputs: EvaluationInputs = NOTHING) -> list[Declaration]:
    return list(LaunchResolver(inputs).follow([launch], files))


def documented(document: Document, files: Files) -> list[Launch]:
    return documented_launches(document, files, MANIFESTS.commands)


def _main_of(launch: Launch, script: Document) -> Document:
    """The small program that pip writes for an entry point. It stands beside the top-level package."""
    module, _, function = (launch.entry_point or "").partition(":")
    levels = module.count(".") + 1 + script.path.endswith("__init__.py")
    root = os.path.normpath(os.path.join(script.path, *[os.pardir] * levels))
    code = f"from {module} import {function.partition('.')[0]}\n{function}()\n"
    return Document.of_text(os.path.join(root, "<entry point>.py"), code)


def _steps_to_load(site: Site, files: Files) -> int:
    """Code counts its own."""
    config = files.read(site.anchor.path) if site.role is Role.CONFIG else None
    return len(config.source().text) // CHARACTERS_IN_A_STEP if isinstance(config, Document) else 0


def _hands_on_to_trainer(script: Document, launch: Launch) -> bool:
    """Whether a script in which no run was found may still pass its flags to a Trainer."""
    text = script.source().text
    has_flag = any(flag in launch.flags for flag in _TRAINER_ONLY_FLAGS)
    return ".backward(" not in text and (has_flag or names_trainer(text))


def _config_word(launch: Launch) -> Word | None:
    """The config that a script which is out of sight is most likely given."""
    after_flag = (
        word
        for flag, word in zip(launch.words, launch.words[1:], strict=False)
        if flag.value.value in _CONFIG_FLAGS
    )
    for word in (*launch.operands, *after_flag):
        if Language.of(word.value.value or "") in (Language.YAML, Language.JSON):
            return word
    return None


def _configured(
    launch: Launch, config: Word | None, overrides: Arguments, loader: str, files: Files
) -> Declaration:
    if config is None:
        return Declaration((), overrides, launch.directory)
    arguments, sites = _read_config(config, launch.directory, loader, files)
    return Declaration(sites, arguments.overridden_by(overrides), launch.directory, loader=loader)


def _read_config(word: Word, directory: str, loader: str, files: Files) -> tuple[Arguments, tuple[Site, ...]]:
    if word.value.value is None:
        return Arguments(hidden=word.value), ()
    path = locate(word.value.value, directory, files)
    document = files.read(path)
    root = with_parent(load_config(path, files, "json" if Language.of(path) is Language.JSON else loader))
    if root.nested is None or not isinstance(document, Document):
        why = ConfigOrigin.NO_MAPPING(os.path.basename(path)) if root.value.known else root.value.origin
        return Arguments(hidden=unknown(why, word.span)), ()
    return root.nested, (recipe_site(document, root.nested),)
