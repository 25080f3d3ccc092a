"""Assignments, and the commands that change or print the shell's own state.

A builtin or an option that is neither modelled here nor listed as pure makes every later expansion unknown.
"""

import re
from abc import ABC
from collections.abc import Callable, Sequence
from getopt import GetoptError, getopt
from typing import NamedTuple

from steplint.shell.expansion import Expander
from steplint.shell.fields import Field
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import HOLE, Place, String, computed, first_gap, hole, joined, known_text, spelling
from steplint.shell.state import EVERY, MAX_PIECES, MAYBE, NO, UNSET, YES, Outcome, Variable, absent, array
from steplint.syntax.shell.tree import Assignment, RawWord

PURE = {"[", "test", "printf", "pwd", "command", "exec", "type", "hash", "ulimit", "umask", "kill", "jobs"}
PURE |= {"disown", "bg", "fg", "dirs", "times", "help", "history", "caller", "compgen", "unalias"}
UNMODELLED = {"alias", "bind", "builtin", "complete", "compopt", "coproc", "enable", "fc", "logout"}
UNMODELLED |= {"suspend", "setopt", "unsetopt", "emulate"}

_PURE_SET = re.compile(r"[-+][aefhmuvxECT]*(o (allexport|pipefail|err(exit|trace)|nounset|xtrace|noglob))?")
_PURE_SHOPT = ("extglob", "nullglob", "failglob", "globstar", "inherit_errexit", "checkwinsize", "histappend")


class Call(NamedTuple):
    name: str
    words: list[Field]
    place: Place
    stdin: String | None = None
    assignments: Sequence[Assignment] = ()  # the operands of `export` and its kin

    def options(self, letters: str) -> tuple[dict[str, str], list[Field]]:
        """Its options by letter, and its operands. Raises GetoptError for one that is not in `letters`."""
        options, rest = getopt([word.text for word in self.words], letters)
        return {name[1]: value for name, value in options}, self.words[len(self.words) - len(rest) :]


class Builtins(Expander, ABC):
    is_folder: Callable[[str], bool]  # of the project, by its path from where the script starts
    scopes: int  # how many functions have not yet returned

    def builtin(self, call: Call) -> Outcome:
        try:
            return (
                MODELLED[call.name](self, call) if call.name in MODELLED else self._unmodelled(call)
            ) or YES
        except GetoptError:
            return self._unmodelled(call)

    def assign(self, assignment: Assignment) -> None:
        name, subscript, appends, word, _ = assignment
        old = self.state.lookup(name) if subscript or appends else self.state.variables.get(name)
        self.state.store(name, self._assigned(assignment, old or UNSET), self.place_of(word))

    def _assigned(self, assignment: Assignment, old: Variable) -> Variable:
        name, subscript, appends, word, elements = assignment
        place = self.place_of(word)
        key = self.key(name, self.string(subscript), place) if subscript else "0"
        if elements is not None:
            new = self._array(elements, old if appends else Variable({}, "A" if old.kind == "A" else ""))
        elif key is not None:
            value, before = self.string(word), self.item(old, key, place) or () if appends else ()
            if old.kind == "i":
                value, before = self.calculated((*before, *computed("+0+", place), *value), place), ()
            new = old.holding(before + value, key)
        else:
            new = None
        if new is None and old.kind in ("A", "i"):
            self.state.make_volatile(name, hole(ShellOrigin.EXPANSION, place))
        return new or array([hole(ShellOrigin.EXPANSION, place)], "?")

    def _array(self, elements: Sequence[RawWord | Assignment], old: Variable) -> Variable | None:
        items, kind = dict(old.items), old.kind or "a"
        index = 0 if kind == "A" else max(map(int, items), default=-1) + 1
        for element in elements:
            if isinstance(element, Assignment):
                key = known_text(self.string(element.subscript)) if element.subscript else None
                if key is None or not (kind == "A" or (kind == "a" and key == str(index))):
                    return None
                items[key], index = self.string(element.value), index + 1
            elif kind in ("A", "i") or len(items) > MAX_PIECES:
                return None
            else:
                for field in self.fields([element]):
                    items[str(index)], index, kind = field.string, index + 1, "?" if field.loose else kind
        return Variable(items, kind)

    def _unmodelled(self, call: Call) -> Outcome:
        self.state.make_volatile(EVERY, hole(ShellOrigin.UNMODELLED, call.place))
        return MAYBE

    def _invalidate(self, target: str, place: Place, is_array: bool = False) -> None:
        """For a name that a builtin is given, which may be an item's or unknown."""
        name, why = target.partition("[")[0], hole(ShellOrigin.CHANGED, place)
        if not name.isidentifier():
            return self.state.invalidate_all(why)
        if is_array or name != target:
            self.state.variables.setdefault(name, UNSET)
            self.state.assign(name, why, place, "1")
        return self.state.invalidate(name, why)

    def _declare(self, call: Call) -> None:
        options, operands = call.options("fnp" if call.name == "export" else "aAfFgilprux")
        kind = "".join(options.keys() & "aAi")
        is_local = self.scopes and call.name not in ("export", "readonly") and "g" not in options
        declared: dict[str, Variable | None] = {}

        def before(name: str) -> Variable | None:
            is_new = is_local and (self.scopes, name) not in self.state.shadowed
            old = UNSET if is_new else declared.get(name) or self.state.variables.get(name)
            return Variable((old or self.state.lookup(name) or UNSET).items, kind[0]) if kind else old

        names = [word.text.partition("=")[0] for word in operands] + [each.name for each in call.assignments]
        for word in () if options.keys() & "fFp" else operands:
            name, equals, value = word.text.partition("=")
            if not name.isidentifier() or value.startswith("(") or (equals and word.loose):
                self._invalidate(name, call.place, is_array=True)
            elif equals:
                declared[name] = (before(name) or UNSET).holding(word.cut(len(name) + 1).string)
            else:
                declared[name] = before(name)
        for each in call.assignments:  # in `export A=2 B=$A`, `B` gets what `A` had before
            old = before(each.name) or (self.state.lookup(each.name) if each.appends else None)
            declared[each.name] = self._assigned(each, old or UNSET)
        state = self.state
        for name, variable in declared.items():
            if is_local:
                state.shadowed = {(self.scopes, name): state.variables.get(name), **state.shadowed}
            if kind[1:] or options.keys() & "lu" or ("g" in options and self._is_shadowed(name)):
                state.make_volatile(name, hole(ShellOrigin.CHANGED, call.place))
            if variable and variable is not state.variables.get(name):
                state.store(name, variable, call.place)
            if variable and ("r" in options or call.name == "readonly"):
                state.variables[name] = state.variables[name]._replace(readonly=True)
        if call.name == "export" or "x" in options:
            state.exported = state.exported - {*names} if "n" in options else state.exported | {*names}

    def _is_shadowed(self, name: str) -> bool:
        return any(name == local for _, local in self.state.shadowed)

    def _cd(self, call: Call) -> Outcome:
        target = known_text(call.words[-1].string) if call.words else None
        self.state.directory = self.state.path(target) if target and target[0] not in "-+~" else None
        if call.name != "cd" or target == "-":
            self.print(hole(ShellOrigin.OUTPUT, call.place))
        return YES if self.state.directory and self.is_folder(self.state.directory) else MAYBE

    def _echo(self, call: Call) -> None:
        count = [*(bool(re.fullmatch("-[neE]+", word.text)) for word in call.words), False].index(False)
        options = "".join(word.text for word in call.words[:count])
        line = joined((word.string for word in call.words[count:]), call.place)
        if "e" in options and "\\" in spelling(line):
            line = hole(ShellOrigin.OUTPUT, call.place)
        self.print(line if "n" in options else line + computed("\n", call.place))

    def _let(self, call: Call) -> Outcome:
        for word in call.words:
            self.calculated(word.string, call.place)
        return MAYBE

    def _set(self, call: Call) -> Outcome | None:
        words = list(call.words)
        while words and words[0].text.startswith(("-", "+")) and words[0].text != "--":
            option = words.pop(0).text
            option += f" {words.pop(0).text}" if option.endswith("o") and words else ""
            if not _PURE_SET.fullmatch(option):
                return self._unmodelled(call)
            if re.match(r"\S*a|.* allexport", option):
                exported = self.state.exported
                self.state.exported = exported | {EVERY} if option[0] == "-" else exported - {EVERY}
        if words:
            self.state.variables["@"] = arguments_of(words[words[0].text == "--" :])
        return None

    def _shopt(self, call: Call) -> Outcome:
        options, names = call.options("psuq")
        changes = options.keys() & "su" and any(name.text not in _PURE_SHOPT for name in names)
        return self._unmodelled(call) if changes else MAYBE

    def _shift(self, call: Call) -> Outcome:
        text, arguments = call.words[0].text if call.words else "1", self.state.variables.get("@", UNSET)
        items, count = (
            list(arguments.items.values()),
            int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None,
        )
        if items and (count is None or (arguments.kind == "?" and any(map(first_gap, items[:count])))):
            self.state.invalidate("@", hole(ShellOrigin.CHANGED, call.place))
        elif count and count <= len(items):
            self.state.variables["@"] = array(items[count:], arguments.kind)
        return MAYBE

    def _unset(self, call: Call) -> None:
        options, words = call.options("fv")
        state = self.state
        for name in (word.text for word in words):
            if "f" in options or (name in state.functions and name not in state.variables):
                state.functions = {**state.functions, name: (None,)}
            elif not name.isidentifier() or self._is_shadowed(name):
                self._invalidate(name, call.place)
            else:
                state.store(name, UNSET, call.place)
                state.exported -= {name}

    def _getopts(self, call: Call) -> Outcome:
        arguments = self.state.variables.get("@")
        for name in ("OPTARG", "OPTIND", *(word.text for word in call.words[1:2])):
            if arguments is None and not call.words[2:]:
                self.state.invalidate(name, absent(name, call.place))
            else:
                self._invalidate(name, call.place)
        return MAYBE if call.words[2:] or (arguments and arguments.items) else NO

    def _set_at_run_time(self, call: Call) -> Outcome:
        """`printf -v name`, `wait -p name` and `mapfile name`."""
        options, operands = call.options({"printf": "v:", "wait": "fnp:"}.get(call.name, "td:n:O:s:u:"))
        if call.name in ("mapfile", "readarray"):
            self._invalidate(operands[0].text if operands else "MAPFILE", call.place, is_array=True)
        elif name := options.get("v") or options.get("p"):
            self._invalidate(name, call.place)
        return MAYBE

    def _read(self, call: Call) -> Outcome:
        options, operands = call.options("ersa:d:i:n:N:p:t:u:")
        names = [options["a"]] if "a" in options else [word.text for word in operands] or ["REPLY"]
        line = (known_text(call.stdin or ()) or HOLE).partition("\n")[0]
        separator = self.state.text("IFS", " ") or ""
        is_plain = options.keys() <= {"r", "a"} and call.words and len(separator) == 1 and separator != "\t"
        if not is_plain or re.search(rf"[\\\t{HOLE}]|\W$", line) or not all(map(str.isidentifier, names)):
            for name in names:
                self._invalidate(name, call.place, "a" in options)
            return MAYBE
        parts = (
            line.split(separator.strip() or None, -1 if "a" in options else len(names) - 1) if line else []
        )
        values = [computed(part, call.place, call.stdin or ()) for part in parts]
        if "a" in options:
            self.state.store(names[0], array(values), call.place)
        for name, value in zip(() if "a" in options else names, values + [()] * len(names), strict=False):
            self.state.assign(name, value, call.place)
        return MAYBE


MODELLED: dict[str, Callable[[Builtins, Call], Outcome | None]] = {
    **dict.fromkeys(("export", "local", "declare", "typeset", "readonly"), Builtins._declare),
    **dict.fromkeys(("cd", "pushd", "popd"), Builtins._cd),
    **dict.fromkeys(("mapfile", "readarray", "printf", "wait"), Builtins._set_at_run_time),
    **dict.fromkeys((":", "true", "false"), lambda _, call: Outcome(call.name != "false")),
    "echo": Builtins._echo,
    "getopts": Builtins._getopts,
    "let": Builtins._let,
    "read": Builtins._read,
    "set": Builtins._set,
    "shift": Builtins._shift,
    "shopt": Builtins._shopt,
    "unset": Builtins._unset,
}


def arguments_of(words: Sequence[Field]) -> Variable:
    return array([word.string for word in words], "?" if any(word.loose for word in words) else "a")
