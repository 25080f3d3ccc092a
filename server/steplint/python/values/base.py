"""What an expression may stand for. Each kind of thing answers the same few questions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from steplint.model.dataset import Dataset
from steplint.model.origin import WRITTEN
from steplint.model.value import Certainty, Opaque, Value
from steplint.text.phrases import number
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter
    from steplint.python.values.calls import Binding, Call

MAX_OPTIONS = 8

_COMPUTED = "computed from "
_MAX_ORIGINS = 3


class AbstractValue:
    """An object that surely exists. The answers here are the safe ones; subclasses know better."""

    __slots__ = ()

    may_raise = False  # working it out may have raised
    present = True  # surely not None

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return Method(self, name)

    def method(self, name: str, call: Call) -> AbstractValue:
        """`self.name(...)`, unless `attribute` gave something else for that name."""
        return Unknown(f"{name}() is only known at run time", call.span, pure=True)

    def call(self, call: Call) -> AbstractValue:
        return call.out_of_sight("a call that steplint cannot follow")

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return Unknown("this item is only known at run time", interpreter.span, pure=True)

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        """`self + other` and the like, by the operator's symbol."""
        return None

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        """`self.name = ...`"""

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        """`self[key] = ...`"""

    def named(self, name: str) -> AbstractValue:
        """This as it is assigned to a variable or an attribute."""
        return self

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        """Code out of sight may have changed it. Returns what that code could reach through it."""
        return ()

    def escape(self, span: Span) -> None:
        """A library holds it, and will change nothing itself, but may call it."""

    def truth(self) -> bool | None:
        return None

    def length(self, interpreter: Interpreter) -> Value[int]:
        return self.unknown("its length is only known at run time").to_value()

    def members(self) -> Sequence[AbstractValue] | None:
        """What iterating gives, when every member is in sight."""
        return None

    def possible_members(self) -> Sequence[tuple[AbstractValue, bool]] | None:
        """Failing that: all that iterating may give, each with whether it may be left out."""
        return None

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        """Stands for each member, when they are not all in sight."""
        return Unknown("it differs from one turn of a loop to the next", interpreter.span, pure=True)

    def dataset(self, interpreter: Interpreter) -> Dataset:
        """This as a `train_dataset`."""
        return Dataset(self.length(interpreter))

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        """One thing that stands for both, if they agree in all that matters."""
        return None

    def to_value(self) -> Value[Any]:
        """This as an argument's value."""
        return Value(Opaque(), Certainty.EXACT, WRITTEN)

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        """Something unknown that comes of this. The first reason is the one worth showing."""
        return Unknown(why, span, pure=True)


class Const(AbstractValue):
    """None, a bool, a number, a string, or a slice."""

    __slots__ = ("assumes", "certainty", "constant", "literal", "origin", "span")

    def __init__(
        self,
        constant: Any,
        origin: str = WRITTEN,
        span: Span | None = None,
        literal: Span | None = None,
        certainty: Certainty = Certainty.EXACT,
        assumes: frozenset[str] = frozenset(),
    ) -> None:
        self.constant = constant
        self.origin = origin
        self.span = span
        self.literal = literal  # the one literal that it is a copy of
        self.certainty = certainty
        self.assumes = assumes

    @property
    def present(self) -> bool:  # type: ignore[override]
        return self.constant is not None

    @property
    def is_text(self) -> bool:
        return isinstance(self.constant, str)

    @property
    def bounded(self) -> bool:
        """Only an upper bound, from which most operations can conclude nothing."""
        return self.certainty is Certainty.AT_MOST

    def described(self, origin: str, span: Span | None = None) -> Const:
        return Const(self.constant, origin, span or self.span, self.literal, self.certainty, self.assumes)

    def named(self, name: str) -> Const:
        """A bare number takes the first name that it is given as its origin. Text may be a secret."""
        is_bare = self.origin is WRITTEN and type(self.constant) in (int, float)
        return self.described(self._as_named(name)) if is_bare else self

    def _as_named(self, name: str) -> str:
        return f"{name} = {number(self.constant)}"

    def becoming(self, constant: object) -> Const:
        """A conversion of this, which is still a copy of its literal."""
        return Const(constant, self.origin, self.span, self.literal, self.certainty, self.assumes)

    def method(self, name: str, call: Call) -> AbstractValue:
        from steplint.python.values.strings import string_method

        return string_method(self, name, call)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return computed(lambda text, index: text[index], (self, key), interpreter.span)

    def truth(self) -> bool | None:
        return None if self.bounded else bool(self.constant)

    def length(self, interpreter: Interpreter) -> Value[int]:
        return computed(len, (self,), interpreter.span).to_value()

    def dataset(self, interpreter: Interpreter) -> Dataset:
        return Dataset(Unknown("no training dataset is given", self.span).to_value())

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        if not isinstance(other, Const) or type(other.constant) is not type(self.constant):
            return None
        if other.constant != self.constant:
            return None
        weaker = other if other.certainty > self.certainty else self
        literal = self.literal if self.literal == other.literal else None
        assumes = self.assumes | other.assumes
        return Const(self.constant, weaker.origin, weaker.span, literal, weaker.certainty, assumes)

    def to_value(self) -> Value[Any]:
        return Value(self.constant, self.certainty, self.origin, self.span, self.assumes)


NONE = Const(None)


class Unknown(AbstractValue):
    """Anything at all. `pure` says that calling it leaves its arguments as they are."""

    __slots__ = ("pure", "span", "why")

    may_raise = True
    present = False

    def __init__(self, why: str, span: Span | None = None, pure: bool = False) -> None:
        self.why = why
        self.span = span
        self.pure = pure

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return self

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return self

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        return self

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        if not self.pure:
            invalidate(
                [entry.value], Unknown("it is stored in an object that steplint cannot see", interpreter.span)
            )

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        self.set_attribute("", entry, interpreter)

    def call(self, call: Call) -> AbstractValue:
        if self.pure:
            call.escape_functions()
        else:
            call.out_of_sight("a call that steplint cannot follow")
        return self

    def to_value(self) -> Value[Any]:
        return Value(None, Certainty.UNKNOWN, self.why, self.span)

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return self


EXIT = Unknown("the program exits here")  # what `sys.exit()` gives


class Union(AbstractValue):
    """One of a few things, depending on a branch that cannot be decided."""

    __slots__ = ("options", "span")

    may_raise = True

    def __init__(self, options: tuple[AbstractValue, ...], span: Span | None) -> None:
        self.options = options
        self.span = span

    @property
    def present(self) -> bool:  # type: ignore[override]
        return all(option.present for option in self.options)

    def each(self, operation: Callable[[AbstractValue], AbstractValue]) -> AbstractValue:
        return join([operation(option) for option in self.options], self.span)

    def _usable(self) -> list[AbstractValue]:
        """None has no attributes or items, so a run that gets that far had another option."""
        return [option for option in self.options if not is_none(option)]

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return join([option.attribute(name, interpreter) for option in self._usable()], self.span)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return join([option.item(key, interpreter) for option in self._usable()], self.span)

    def call(self, call: Call) -> AbstractValue:
        return call.interpreter.each_of(self._usable(), lambda option: option.call(call), self.span)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        interpreter.each_of(
            self._usable(), lambda option: option.set_attribute(name, entry, interpreter), self.span
        )

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        interpreter.each_of(
            self._usable(), lambda option: option.set_item(key, entry, interpreter), self.span
        )

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return self.options

    def truth(self) -> bool | None:
        truths = {option.truth() for option in self.options}
        return truths.pop() if len(truths) == 1 else None

    def length(self, interpreter: Interpreter) -> Value[int]:
        return join([lift(option.length(interpreter)) for option in self._usable()], self.span).to_value()

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        return join([option.any_member(interpreter) for option in self.options], self.span)

    def dataset(self, interpreter: Interpreter) -> Dataset:
        first, *others = [option.dataset(interpreter) for option in self._usable()]
        if all(other == first for other in others):
            return first
        rows = join([lift(dataset.rows) for dataset in (first, *others)], self.span).to_value()
        return Dataset(rows, stream=first.stream and all(other.stream for other in others))

    def to_value(self) -> Value[Any]:
        values = tuple(option.to_value() for option in self.options)
        if all(isinstance(value.value, Opaque) for value in values):
            alike = all(value.value == values[0].value for value in values)
            return values[0] if alike else super().to_value()
        candidates = tuple(value for value in values if value.known)
        why = self.unknown("")
        return Value(None, Certainty.UNKNOWN, why.why, why.span, candidates=candidates)

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        pure = all(not option.may_raise or option.unknown("").pure for option in self.options)
        if first := next((option for option in self.options if isinstance(option, Unknown)), None):
            return Unknown(first.why, first.span, pure)
        return Unknown("it depends on a condition that is only decided at run time", self.span, pure)


class Method(AbstractValue):
    """`owner.name`, which is not known to be anything until it is called."""

    __slots__ = ("name", "owner")

    may_raise = True
    present = False

    def __init__(self, owner: AbstractValue, name: str) -> None:
        self.owner = owner
        self.name = name

    def call(self, call: Call) -> AbstractValue:
        return self.owner.method(self.name, call)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return (self.owner,)

    def to_value(self) -> Value[Any]:
        return self.unknown("").to_value()

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return self.owner.unknown(f"{self.name} is only known at run time", span)


class Native(AbstractValue):
    """A function that steplint implements, such as a library's decorator."""

    __slots__ = ("behaviour",)

    def __init__(self, behaviour: Callable[[Call], AbstractValue]) -> None:
        self.behaviour = behaviour

    def call(self, call: Call) -> AbstractValue:
        return self.behaviour(call)


def is_none(value: AbstractValue) -> bool:
    return isinstance(value, Const) and not value.present


def constant_of(value: AbstractValue | None) -> Any:
    """The Python value of a known scalar; None for anything else."""
    return value.constant if isinstance(value, Const) and not value.bounded else None


def options_of(value: AbstractValue) -> tuple[AbstractValue, ...]:
    return value.options if isinstance(value, Union) else (value,)


def lift(value: Value[Any]) -> Const | Unknown:
    """A scalar `Value` as a thing."""
    if not value.known:
        return Unknown(value.origin, value.span, pure=True)
    return Const(value.value, value.origin, value.span, None, value.certainty, value.assumes)


def join(values: Iterable[AbstractValue], span: Span | None) -> AbstractValue:
    """What stands for any one of `values`; `span` is the branch that chooses."""
    options: list[AbstractValue] = []
    for option in (option for value in values for option in options_of(value)):
        for index, earlier in enumerate(options):
            if both := earlier if earlier is option else _joined(earlier, option):
                options[index] = both
                break
        else:
            options.append(option)
    if len(options) == 1:
        return options[0]
    if options and len(options) <= MAX_OPTIONS:
        return Union(tuple(options), span)
    cause = next((option for option in options if isinstance(option, Unknown)), None)
    why = Unknown("it depends on conditions that are only decided at run time", span)
    why = Unknown(cause.why, cause.span) if cause else why
    invalidate(options, why)  # a write through the result could no longer reach them
    return why


def _joined(first: AbstractValue, second: AbstractValue) -> AbstractValue | None:
    if isinstance(first, Unknown) and isinstance(second, Unknown):
        return second if first.pure and not second.pure else first
    return first.joined(second)


def invalidate(values: Iterable[AbstractValue], why: Unknown) -> None:
    """Makes unknown whatever code that holds `values` could change."""
    seen: dict[int, AbstractValue] = {}
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if id(value) not in seen:
            seen[id(value)] = value
            waiting.extend(value.invalidate(why))


def computed(
    function: Callable[..., object], operands: Sequence[AbstractValue], span: Span | None
) -> AbstractValue:
    """A pure function of scalars, as certain as they are. The caller bounds its cost."""
    for index, operand in enumerate(operands):
        if isinstance(operand, Union):
            if sum(isinstance(other, Union) for other in operands) > 2:
                return operand.unknown("")
            before, after = operands[:index], operands[index + 1 :]
            return join([computed(function, (*before, one, *after), span) for one in operand.options], span)
        if not isinstance(operand, Const):
            return operand.unknown("it is computed from an object that steplint cannot read", span)
        if operand.bounded:
            return Unknown(f"it is computed from an upper bound ({operand.origin})", span, pure=True)
    known: Sequence[Const] = operands  # type: ignore[assignment]
    try:
        return result_of(function(*(operand.constant for operand in known)), known, span)
    except OverflowError:
        return Unknown("the result is too large to work out", span, pure=True)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        return Unknown(f"working it out raises {type(error).__name__}", span, pure=True)


def result_of(constant: object, inputs: Sequence[Const], span: Span | None) -> Const:
    """Its origin names those inputs that are more than a bare literal."""
    result = Const(constant, WRITTEN, span)
    origins: dict[str, None] = {}
    for given in inputs:
        if given.origin is not WRITTEN:
            origins.update(dict.fromkeys(given.origin.removeprefix(_COMPUTED).split("; ")))
        if given.certainty:
            result.certainty = max(result.certainty, given.certainty)
            result.assumes |= given.assumes
    if origins:
        # The longest say the most: that a flag could override one, or that it is assumed.
        kept = sorted(origins, key=len)[-_MAX_ORIGINS:]
        result.origin = _COMPUTED + "; ".join(origin for origin in origins if origin in kept)
    return result
