"""Names from outside the project, and what comes of them. What they do is for the models to say."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from steplint.model.origin import WRITTEN, Origin
from steplint.model.value import Opaque, Value, exact
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import NONE, AbstractValue, Binding, Call, Unknown, escape, join
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

MAX_NAME_LENGTH = 300


def external(name: str, interpreter: Interpreter) -> AbstractValue:
    if (model := interpreter.models.value(name)) and (value := model(interpreter)):
        found: AbstractValue = value
        return found
    if interpreter.models.is_library(name):
        return ExternalName(name)
    return ExternalName(name, PythonOrigin.NOT_IN_PROJECT(name.partition(".")[0]))


def call_external(name: str, call: Call, receiver: AbstractValue = NONE) -> AbstractValue:
    """By its model. Without one it is unknown code, unless it is listed as pure."""
    if result := call.modelled(name, receiver):
        return result
    maker = name.removesuffix("()")
    if call.interpreter.models.is_pure(name):
        call.escape_functions()
        return ExternalResult(maker, call)
    call.out_of_sight(call.callee if "(" in name else name.removeprefix("builtins."), receiver)
    result = ExternalResult(maker, call)
    result.cause = (isinstance(receiver, ExternalResult) and receiver.cause) or result.unknown()
    return result


class ExternalName(AbstractValue):
    """A module, class, function or constant by its dotted name. `missing` says why it was not read."""

    __slots__ = ("missing", "name")

    def __init__(self, name: str, missing: Origin | None = None) -> None:
        self.name = name[:MAX_NAME_LENGTH]
        self.missing = missing

    @property
    def present(self) -> bool:  # type: ignore[override]
        return not self.missing

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        dotted = f"{self.name}.{name}"
        patch: Binding | None = interpreter.patched.slots.get(dotted)
        if patch and not patch.optional:
            return patch.value
        found = ExternalName(dotted, self.missing) if self.missing else external(dotted, interpreter)
        return join([patch.value, found], patch.key) if patch else found

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        dotted = f"{self.name}.{name}"
        if not Call(interpreter, interpreter.span, [entry], {}).modelled(f"{dotted}.__set__", self):
            why = Unknown(PythonOrigin.STORED(dotted), interpreter.span)
            escape([entry.value], why, interpreter)
            interpreter.patched.set(dotted, entry.holding(why) if self.missing else entry)

    def call(self, call: Call) -> AbstractValue:
        return call_external(self.name, call)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return self if self.name.startswith(("typing", "builtins")) else super().item(key, interpreter)

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        return self if isinstance(other, ExternalName) and other.name == self.name else None

    def to_value(self) -> Value[Any]:
        return exact(Opaque(self.name), WRITTEN) if self.present else self.unknown().to_value()

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        cause = PythonOrigin.UNREADABLE(self.name, self.missing) if self.missing else None
        return Unknown(cause or PythonOrigin.RUN_TIME(self.name), span)


class ExternalResult(AbstractValue):
    """What a library's function returned. `holds` are the values that can be reached through it."""

    __slots__ = ("args", "cause", "hidden", "holds", "is_object", "keywords", "name", "path", "span")

    may_raise = True

    def __init__(
        self, name: str, call: Call, holds: Sequence[AbstractValue] = (), present: bool = False
    ) -> None:
        self.name, self.path = name, f"{name[:MAX_NAME_LENGTH]}()"
        self.args, self.hidden, self.span, self.holds = call.args, call.hidden, call.span, holds
        self.keywords: Mapping[str, Binding] = call.keywords
        self.cause: Unknown | None = None  # the first call without a model that led to it
        last = name.rpartition(".")[2]
        self.is_object = present or (last[:1].isupper() and last.isidentifier())

    @property
    def present(self) -> bool:  # type: ignore[override]
        return self.is_object

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        path = f"{self.path}.{name}"
        model = interpreter.models.value(path)
        return (model and model(interpreter)) or ExternalPart(self, path)

    @property
    def looked_up_as(self) -> str:
        """When it is called."""
        return f"{self.path}()"

    def call(self, call: Call) -> AbstractValue:
        return call_external(self.looked_up_as, call, self)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        path = f"{self.path}[]"
        return Call(interpreter, interpreter.span, [Binding(key)], {}).modelled(path, self) or ExternalPart(
            self, path
        )

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        return self.item(self.unknown().any_member(interpreter), interpreter)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        if name in self.keywords:
            why = Unknown(PythonOrigin.STORED(interpreter.subject), interpreter.span)
            self.keywords = {**self.keywords, name: Binding(why)}
        if not Call(interpreter, interpreter.span, [entry], {}).modelled(f"{self.path}.{name}.__set__", self):
            super().set_attribute(name, entry, interpreter)

    def held(self) -> Sequence[AbstractValue]:
        return self.holds

    def to_value(self) -> Value[Any]:
        return exact(Opaque(self.name), WRITTEN, self.span) if self.present else self.unknown().to_value()

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        name = self.name.rpartition("().")[2].removeprefix("builtins.").removesuffix("()")
        return self.cause or Unknown(PythonOrigin.RESULT(name), self.span)


class ExternalPart(ExternalResult):
    """An attribute, method or item of such a result."""

    __slots__ = ("owner",)

    def __init__(self, owner: ExternalResult, path: str) -> None:
        self.owner, self.name, self.path = owner, owner.name, path[:MAX_NAME_LENGTH]
        self.args, self.keywords, self.hidden, self.is_object = [], {}, None, False
        self.span, self.holds, self.cause = owner.span, owner.holds, owner.cause

    @property
    def looked_up_as(self) -> str:
        return self.path

    def call(self, call: Call) -> AbstractValue:
        return call_external(self.path, call, self.owner)

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        same = isinstance(other, ExternalPart) and (other.path, other.holds) == (self.path, self.holds)
        return self if same else None
