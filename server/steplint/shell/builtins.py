"""Assignments, and the commands that change or print the shell's own state."""

import re
from abc import ABC
from collections.abc import Sequence

from steplint.shell.expansion import Expander
from steplint.shell.fields import Field
from steplint.shell.pieces import (
    Place,
    String,
    computed,
    first_gap,
    hole,
    joined,
    known_text,
    spelling,
)
from steplint.shell.state import (
    MAX_PIECES,
    MAYBE,
    NO,
    YES,
    Outcome,
    Variable,
    absent,
    array,
    bounded,
)
from steplint.syntax.shell.tree import Assignment, RawWord


class Builtins(Expander, ABC):
    shadowed: list[dict[str, Variable | None]]  # for each running function, what its locals hide

    def assign(self, assignment: Assignment) -> None:
        name, subscript, appends, word, elements = assignment
        place = self.script.place(word.start, word.end)
        old = self.state.variables.get(name, Variable({}))
        if elements is not None:
            self.state.variables[name] = self._array(
                elements, old if appends else Variable({}, old.kind), place
            )
            return
        key = self.key(name, self.string(subscript), place) if subscript else "0"
        if key is None:
            self.state.variables[name] = array([hole(f"the index on {place.line} is unknown", place)], "?")
            return
        value, before = self.string(word), old.items.get(key, ()) if appends else ()
        if old.kind == "i":
            value, before = self.calculated((*before, *computed("+0+", place), *value), place), ()
        self.state.assign(name, before + value, key)
        if subscript and not old.kind:
            self.state.variables[name] = self.state.variables[name]._replace(kind="a")

    def _array(self, elements: Sequence[RawWord | Assignment], old: Variable, place: Place) -> Variable:
        items, kind = dict(old.items), old.kind if old.kind in ("A", "?") else "a"
        for element in elements:
            if len(items) > MAX_PIECES:
                return array([hole(f"the array has more than {MAX_PIECES:,} items", place)], "?")
            if isinstance(element, Assignment):
                key = known_text(self.string(element.subscript)) if element.subscript else None
                if key is None or not (kind == "A" or re.fullmatch(r"[0-9]{1,9}", key)):
                    return array([hole(f"an index on {place.line} is unknown", place)], "?")
                items[key] = self.string(element.value)
                continue
            for field in self.fields([element]) if kind != "A" else ():
                items[str(int(next(reversed(items), -1)) + 1)] = field.string
                kind = "?" if field.loose or field.globs else kind
        return Variable(items, kind)

    def declare(self, command: str, words: Sequence[Field], assignments: Sequence[Assignment]) -> None:
        """`export`, `local`, `declare` and their kin."""
        state = self.state
        options = "".join(word.text[1:] for word in words if word.text.startswith("-"))
        operands = [word for word in words if not word.text.startswith("-")]
        names = [word.text.partition("=")[0] for word in operands] + [each.name for each in assignments]
        kind = next((kind for kind in "Aai" if kind in options), "")
        local = self.shadowed and command not in ("export", "readonly") and "g" not in options
        for name in filter(str.isidentifier, names):
            if local:
                self.shadowed[-1].setdefault(name, state.variables.get(name))
            if kind or (local and all(each.name != name for each in assignments)):
                state.variables[name] = Variable({}, kind)
        for word in operands:
            name, equals, _ = word.text.partition("=")
            if equals and name.isidentifier():
                state.assign(name, word.cut(len(name) + 1).string)
        self._assign_together(assignments)
        for name in names if command != "export" and set(options) & set("nlu") else ():
            why = "names another variable" if "n" in options else "has its case changed"
            state.lose(name, hole(f"${name} {why}", self.script.whole))
        if command == "export" or "x" in options:
            state.exported = (
                state.exported.difference(names) if "n" in options else state.exported.union(names)
            )

    def _assign_together(self, assignments: Sequence[Assignment]) -> None:
        """In `export A=2 B=$A`, `B` gets what `A` had before."""
        assigned = {}
        for assignment in assignments:
            saved = {assignment.name: self.state.variables.get(assignment.name)}
            self.assign(assignment)
            assigned[assignment.name] = self.state.variables[assignment.name]
            self.restore(saved)
        self.state.variables |= assigned

    def restore(self, saved: dict[str, Variable | None]) -> None:
        for name, variable in saved.items():
            if variable is None:
                self.state.variables.pop(name, None)
            else:
                self.state.variables[name] = variable

    def builtin(self, name: str, words: list[Field], given: String | None, place: Place) -> Outcome | None:
        """None for a command that is not one of these."""
        if name in ("true", ":", "false"):
            return NO if name == "false" else YES
        if name == "printf" and words[1:] and words[0].text == "-v":
            self.state.lose(words[1].text, hole(f"printf sets it on {place.line}", place))
            return YES
        if name == "getopts":
            return self._getopts(words, place)
        if name in ("read", "mapfile", "readarray"):
            self._read(name, words, given, place)
            return MAYBE
        actions = {
            "cd": self._cd,
            "pushd": self._cd,
            "popd": self._cd,
            "echo": self._echo,
            "let": self._let,
            "set": self._set,
            "shift": self._shift,
            "unset": self._unset,
        }
        if name not in actions:
            return None
        actions[name](words, place)
        return MAYBE if name == "let" else YES

    def print(self, string: String) -> None:
        self.state.output = bounded(self.state.output + string)

    def _cd(self, words: list[Field], place: Place) -> None:
        target = known_text(words[-1].string) if words else None
        self.state.directory = self.state.path(target) if target and target[0] not in "-~" else None

    def _echo(self, words: list[Field], place: Place) -> None:
        options = words[0].text if words and re.fullmatch("-[neE]+", words[0].text) else ""
        line = joined((word.string for word in words[bool(options) :]), place)
        if "e" in options and "\\" in spelling(line):
            line = hole(f"the escapes on {place.line} are not decoded", place)
        self.print(line if "n" in options else line + computed("\n", place))

    def _let(self, words: list[Field], place: Place) -> None:
        for word in words:
            self.calculated(word.string, place)

    def _set(self, words: list[Field], place: Place) -> None:
        first = words[0].text if words else "-"
        if first == "--" or first[:1] not in "-+":
            self.state.variables["@"] = arguments_of(words[first == "--" :])
        elif re.fullmatch(r"[-+][a-z]*a[a-z]*", first) or any(word.text == "allexport" for word in words):
            exported = self.state.exported
            self.state.exported = (
                exported | {"*"} if first[0] == "-" else exported - {"*"} | set(self.state.variables)
            )

    def _shift(self, words: list[Field], place: Place) -> None:
        count = words[0].text if words else "1"
        if not (arguments := self.state.variables.get("@")):
            return
        items = list(arguments.items.values())
        if not re.fullmatch(r"[0-9]{1,9}", count) or (
            arguments.kind == "?" and any(map(first_gap, items[: int(count)]))
        ):
            self.state.lose("@", hole(f"the arguments after {place.line} are unknown", place))
        elif int(count) <= len(items):
            self.state.variables["@"] = array(items[int(count) :], arguments.kind)

    def _unset(self, words: list[Field], place: Place) -> None:
        for word in words:
            name, element, _ = word.text.partition("[")
            if element:
                self.state.lose(name, hole(f"an item is removed on {place.line}", place))
            elif name.isidentifier():
                self.state.variables[name] = Variable({})
                self.state.exported -= {name}

    def _getopts(self, words: list[Field], place: Place) -> Outcome:
        arguments = self.state.variables.get("@")
        for name in ("OPTARG", "OPTIND", *(word.text for word in words[1:2])):
            self.state.lose(
                name, absent(name, place) if arguments is None else hole("getopts sets it", place)
            )
        return MAYBE if arguments and arguments.items else NO

    def _read(self, command: str, words: list[Field], given: String | None, place: Place) -> None:
        options = "".join(word.text[1:] for word in words if word.text.startswith("-"))
        names = [word.text for word in words if word.text.isidentifier()] or ["REPLY"]
        text = (
            known_text(given) if given is not None and command == "read" and not options.strip("ra") else None
        )
        if text is None or given is None:
            why = hole(f"it is read at run time, on {place.line}", place)
            for name in names:
                self.state.variables[name] = array([why], "?" if "a" in options or command != "read" else "")
            return
        separator = (self.state.text("IFS") or " ")[0].strip() or None
        parts = (
            text.partition("\n")[0]
            .removesuffix(separator or " ")
            .split(separator, -1 if "a" in options else len(names) - 1)
        )
        values = [computed(part, place, given) for part in parts]
        if "a" in options:
            self.state.variables[names[0]] = array(values)
            return
        for name, value in zip(names, values + [()] * len(names), strict=False):
            self.state.assign(name, value)


def arguments_of(words: Sequence[Field]) -> Variable:
    return array([word.string for word in words], "?" if any(word.loose for word in words) else "a")
