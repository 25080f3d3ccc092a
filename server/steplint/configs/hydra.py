"""Hydra's composition: defaults lists, groups, packages and overrides."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from steplint.configs.interpolation import MISSING, Path, holding, interpolated, laid_over_unknown, merged
from steplint.configs.loading import read_config
from steplint.configs.origins import ConfigOrigin
from steplint.configs.overrides import at_path, overridden
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.files import Files, Unreadable
from steplint.model.launch import Word
from steplint.model.value import Value, exact, unknown

MAX_CONFIGS = 200

_PACKAGE_HEADER = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\r?\n)*?[ \t]*#[ \t]*@package[ \t]+(\S+)")
_SETTINGS = {"-cn": "name", "--config-name": "name", "-cp": "path", "--config-path": "path"}
_SETTINGS |= dict.fromkeys(("-cd", "--config-dir", "-c", "--cfg", "-p", "--package"), "other")


def compose(
    folder: str,
    name: str,
    overrides: Sequence[Word],
    files: Files,
    environment: Mapping[str, Value[str]] = {},
    script_folder: str | None = None,
) -> Argument:
    """The config that `@hydra.main` passes. `overrides` may be the whole command line."""
    settings, words = _command_line(overrides)
    if unread := next((value for value in settings.values() if not value.known), None):
        return Argument("", unread, Syntax.YAML)
    if "path" in settings:
        base = script_folder or os.path.dirname(folder)
        folder = os.path.normpath(os.path.join(base, str(settings["path"].value)))
    composer = _Composer(folder, files)
    values = [word for word in words if not composer.choose(word)]
    root = composer.compose(str(settings["name"].value) if "name" in settings else name)
    return interpolated(_without(overridden(root, values), "hydra"), environment)


def compose_alone(path: str, root: Argument, files: Files) -> Argument:
    """A file that no code in sight loads, taken as the primary config."""
    listed = root.nested.get("defaults").value if root.nested else None
    defaults = _defaults(listed) if isinstance(listed, list) else []
    composed = (
        compose(os.path.dirname(path), os.path.basename(path), (), files) if defaults else interpolated(root)
    )
    is_overlay = _Composer("", files).header(path, "group") == () or any(
        "override" in each.keywords for each in defaults
    )
    return laid_over_unknown(composed, ConfigOrigin.OVERLAY()) if is_overlay else composed


def _command_line(words: Sequence[Word]) -> tuple[dict[str, Value[str]], list[Word]]:
    """Hydra's own options, and the overrides."""
    settings: dict[str, Value[str]] = {}
    overrides = []
    rest = iter(words)
    for word in rest:
        flag, value = word.pair() or (word, None)
        if flag.value.value in _SETTINGS and (value := value or next(rest, None)):
            settings[_SETTINGS[flag.value.value]] = value.value
        elif not (flag.value.value or "").startswith("-"):
            overrides.append(word)
    return settings, overrides


class _Default(NamedTuple):
    """An item of a defaults list. One that names a config outright has it as its only option."""

    group: str
    options: object
    package: str | None = None
    keywords: tuple[str, ...] = ()  # optional, override
    selectable: bool = True


class _Composer:
    def __init__(self, folder: str, files: Files) -> None:
        self.folder, self.files = folder, files
        self.choices: dict[str, object] = {}  # by group, with its package if that is not the usual one
        self.appended: list[_Default] = []
        self.layers: list[Argument] = []  # the strongest first
        self.included = 0

    def choose(self, word: Word) -> bool:
        """Takes an override that selects from a config group."""
        key, value = word.pair() or (word, None)
        name = (key.value.value or "").lstrip("+~")
        if not name or not self.files.is_folder(self._path(name.partition("@")[0])):
            return False
        option: object = None
        if value and not str(key.value.value).startswith("~"):
            text = value.value.value or MISSING
            option = text[1:-1].split(",") if text.startswith("[") else None if text == "null" else text
        if str(key.value.value).startswith("+"):
            self.appended += _defaults([{name: option}])
        else:
            self.choices[name] = option
        return True

    def compose(self, name: str) -> Argument:
        empty = Argument("", exact({}, ConfigOrigin.FILE("Hydra")), Syntax.YAML, nested=Arguments())
        if not name:
            return empty
        primary = read_config(self._file(name), self.files, "omegaconf")
        if not primary.value.known:
            return primary
        self._include(name, (), None, self.appended)
        root = holding(primary, Arguments())
        for layer in reversed(self.layers):
            root = merged(root, layer)
        return root

    def _include(
        self, name: str, usual: Path, explicit: Path | None, appended: Sequence[_Default] = ()
    ) -> None:
        """Works backwards as Hydra does, so that an `override` is met before what it overrides."""
        path, group = self._file(name), os.path.dirname(name)
        config = read_config(path, self.files, "omegaconf")
        header = self.header(path, group)
        package = next(found for found in (explicit, header, usual) if found is not None)
        if not config.value.known:
            return self._unknown(package, config.value)
        self.included += 1
        if self.included > MAX_CONFIGS:
            return self._unknown((), unknown(ConfigOrigin.TOO_MANY_CONFIGS(MAX_CONFIGS)))
        listed = config.nested.get("defaults").value if config.nested else None
        defaults = _defaults(listed if isinstance(listed, list) else [])
        if all(default.options != "_self_" for default in defaults):
            defaults.append(_Default("", "_self_", selectable=False))
        for default in reversed([*defaults, *appended]):
            if default.options != "_self_":
                self._follow(default, group, package, defaults)
            elif config.value.value is not None:
                self.layers.append(at_path(package, _without(config, "defaults")))
        return None

    def _follow(self, default: _Default, parent_group: str, parent: Path, siblings: list[_Default]) -> None:
        group = os.path.join(parent_group, default.group).strip("/").replace(os.sep, "/")
        if group.partition("/")[0] == "hydra":
            return
        usual = (*parent, *filter(None, default.group.split("/")))
        explicit = None if default.package is None else _package(parent, default.package, group)
        package = usual if explicit is None else explicit
        key = group if list(package) == group.split("/") else f"{group}@{'.'.join(package) or '_global_'}"
        if "override" in default.keywords:
            self.choices.setdefault(key, default.options)
            return
        options = self.choices.get(key, default.options) if default.selectable else default.options
        for option in reversed(options if isinstance(options, list) else [options]):
            if option is None:
                continue
            name = f"{group}/{self._spelt(str(option), siblings)}".lstrip("/")
            if MISSING in name or "${" in name:
                self._unknown(package, unknown(ConfigOrigin.CHOSEN_GROUP(group)))
            elif "optional" not in default.keywords or self.files.is_file(self._file(name)):
                self._include(name, usual, explicit)

    def _spelt(self, option: str, siblings: list[_Default]) -> str:
        """An option may refer to the choices of other groups."""
        chosen = {default.group.lstrip("/"): default.options for default in siblings} | self.choices
        return re.sub(r"\$\{([\w/]+)\}", lambda found: str(chosen.get(found[1], found[0])), option)

    def _unknown(self, package: Path, why: Value[object]) -> None:
        hidden = Argument("", exact({}, why.origin, why.span), Syntax.YAML, nested=Arguments(hidden=why))
        self.layers.append(at_path(package, hidden))

    def header(self, path: str, group: str) -> Path | None:
        document = self.files.read(path)
        header = None if isinstance(document, Unreadable) else _PACKAGE_HEADER.match(document.source().text)
        return _package((), header[1], group) if header else None

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))

    def _file(self, name: str) -> str:
        return self._path(name if name.endswith((".yaml", ".yml")) else f"{name}.yaml")


def _defaults(items: list[object]) -> list[_Default]:
    defaults = []
    for item in items:
        if isinstance(item, dict):
            for key, options in item.items():
                *keywords, place = key.split() or [""]
                group, at, package = place.partition("@")
                defaults.append(_Default(group, options, package if at else None, tuple(keywords)))
        else:
            *keywords, place = (item.split() if isinstance(item, str) else []) or [MISSING]
            path, at, package = place.partition("@")
            group, slash, name = path.rpartition("/")
            defaults.append(_Default(group or slash, name, package if at else None, tuple(keywords), False))
    return defaults


def _package(parent: Path, written: str, group: str) -> Path:
    package = parent
    for part in written.replace("_group_", group.replace("/", ".")).split("."):
        if part == "_global_":
            package = ()
        elif part not in ("", "_here_"):
            package = (*package, part)
    return package


def _without(config: Argument, name: str) -> Argument:
    if not config.nested or name not in config.nested:
        return config
    given = {key: entry for key, entry in config.nested.given.items() if key != name}
    return holding(config, replace(config.nested, given=given))
