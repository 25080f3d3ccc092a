"""What is known of a framework without importing its module: its libraries, classes and commands."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from steplint.model.release import Release


class Library(NamedTuple):
    """A distribution whose release is a fact."""

    name: str  # as pip and the fact call it: "ms-swift"
    package: str  # as code imports it: "swift"
    oldest: Release  # the first and the last release whose behaviour was checked
    newest: Release
    last_minors: Mapping[int, int] = {}  # where each finished major version ended: what `<5` comes to
    aliases: tuple[str, ...] = ()  # other names of the project and its repository, in lower case
    # For each library that it pins or caps: from this release on, the newest that it allows.
    caps: Mapping[str, Mapping[Release, Release | None]] = {}

    def knows(self, release: Release) -> bool:
        """A later patch of the newest release counts as known."""
        return self.oldest[:2] <= release[:2] <= self.newest[:2]

    def cap(self, other: str, release: Release) -> Release | None:
        """The newest release of `other` that can be installed beside `release` of this one."""
        caps = self.caps.get(other, {})
        return next((caps[first] for first in reversed(list(caps)) if release >= first), None)


class LibraryClass(NamedTuple):
    name: str  # package and class, as in `trl.SFTConfig`
    default_arguments: str = ""  # for a Trainer, the class that it makes when it is given none

    @property
    def trains(self) -> bool:
        return bool(self.default_arguments)


class Classes(NamedTuple):
    """A package's classes come in pairs: a method's name before `Trainer`, and before `suffix`."""

    package: str
    suffix: str = "TrainingArguments"
    methods: frozenset[str] | None = None  # None for any name
    # Where this is set, any other name in capitals or under `experimental` is a method too.
    not_methods: frozenset[str] | None = None
    arguments: tuple[str, ...] = ()  # classes of arguments that have no pair
    parsers: tuple[str, ...] = ()  # the classes that fill arguments from a command line
    enums: tuple[str, ...] = ()  # whose members stand for their names in lower case

    def find(self, name: str, experimental: bool = False) -> LibraryClass | None:
        trains = name.endswith("Trainer")
        method = name.removesuffix("Trainer" if trains else self.suffix)
        if name not in self.arguments and (method == name or not self._has(method, experimental)):
            return None
        return LibraryClass(f"{self.package}.{name}", f"{self.package}.{method}{self.suffix}" * trains)

    def _has(self, method: str, experimental: bool) -> bool:
        if self.methods is None or method in self.methods:
            return True
        is_new = experimental or method.isupper()
        return is_new and self.not_methods is not None and method not in self.not_methods


class Manifest(NamedTuple):
    folder: str  # under `steplint.frameworks`
    libraries: tuple[Library, ...] = ()
    classes: tuple[Classes, ...] = ()
    commands: tuple[str, ...] = ()  # the programs that it installs
    recipe_keys: tuple[str, ...] = ()  # a recipe that names no batch size or length has one of these
    patches: tuple[str, ...] = ()  # packages whose classes it replaces when it is imported


@dataclass(frozen=True, eq=False)
class Manifests:
    """Every framework's manifest. The layers below `frameworks` are handed this."""

    each: tuple[Manifest, ...]

    def __iter__(self) -> Iterator[Manifest]:
        return iter(self.each)

    @cached_property
    def libraries(self) -> Mapping[str, Library]:
        """By name, the most basic first."""
        return {library.name: library for manifest in reversed(self.each) for library in manifest.libraries}

    @cached_property
    def classes(self) -> Mapping[str, Classes]:
        """By package."""
        return {classes.package: classes for manifest in self for classes in manifest.classes}

    @cached_property
    def packages(self) -> frozenset[str]:
        return frozenset({*self.classes, *(library.package for library in self.libraries.values())})

    @cached_property
    def commands(self) -> tuple[str, ...]:
        return tuple(command for manifest in self for command in manifest.commands)

    @cached_property
    def command_words(self) -> tuple[str, ...]:
        """A script that starts a framework has one of these: a program, or the package after `-m`."""
        packages = (library.package for each in self if each.commands for library in each.libraries)
        return tuple(dict.fromkeys((*self.commands, *packages)))

    @cached_property
    def recipe_keys(self) -> tuple[str, ...]:
        return tuple(key for manifest in self for key in manifest.recipe_keys)

    @cached_property
    def patched(self) -> frozenset[str]:
        """The packages for which it matters whether a class is looked up before or after another import."""
        return frozenset(package for manifest in self for package in manifest.patches)

    def library_class(self, dotted: str) -> LibraryClass | None:
        """The Trainer or the class of arguments that has this full name."""
        classes = self.classes.get(dotted.partition(".")[0])
        return classes.find(dotted.rpartition(".")[2], ".experimental." in dotted) if classes else None

    def may_start_run(self, name: str) -> bool:
        """Whether a class of this name could be one of them or a parser, whatever it was imported from."""
        return name.endswith(self._endings) and any(
            name in classes.parsers or classes.find(name) for classes in self.classes.values()
        )

    def enum_value(self, dotted: str) -> str | None:
        """`IntervalStrategy.STEPS` is "steps" wherever it is used."""
        package, *path = dotted.split(".")
        known = package in self.classes and len(path) > 1 and path[-2] in self.classes[package].enums
        return path[-1].lower() if known and path[-1].isupper() else None

    @cached_property
    def _endings(self) -> tuple[str, ...]:
        own = (end for each in self.classes.values() for end in (each.suffix, *each.arguments, *each.parsers))
        return ("Trainer", *set(own))
