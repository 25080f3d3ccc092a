"""What an expression may stand for. Each kind of thing answers the same few questions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, Opaque, Value
from steplint.text.phrases import number
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import World
    from steplint.python.values.calls import Call, Entry

MOST_OPTIONS = 8
WRITTEN = "set in the code"

_COMPUTED = "computed from "
_MOST_ORIGINS = 3


class Thing:
    """An object that surely exists. The answers here are the safe ones; subclasses know better."""

    __slots__ = ()

    vague = False  # working it out may have raised
    present = True  # surely not None

    def attribute(self, name: str, world: World) -> Thing:
        return Method(self, name)

    def method(self, name: str, call: Call) -> Thing:
        """`self.name(...)`, unless `attribute` gave something else for that name."""
        return Unknown(f"{name}() is only known at run time", call.span, harmless=True)

    def call(self, call: Call) -> Thing:
        return call.out_of_sight("a call that steplint cannot follow")

    def item(self, key: Thing, world: World) -> Thing:
        return Unknown("this item is only known at run time", world.span, harmless=True)

    def operate(self, operator: str, other: Thing, world: World) -> Thing | None:
        """`self + other` and the like, by the operator's symbol."""
        return None

    def set_attribute(self, name: str, entry: Entry, world: World) -> None:
        """`self.name = ...`"""

    def set_item(self, key: Thing, entry: Entry, world: World) -> None:
        """`self[key] = ...`"""

    def named(self, name: str) -> Thing:
        """This as it is assigned to a variable or an attribute."""
        return self

    def forget(self, why: Unknown) -> Iterable[Thing]:
        """Code out of sight may have changed it. Returns what that code could reach through it."""
        return ()

    def lend(self, span: Span) -> None:
        """A library holds it, and will change nothing itself, but may call it."""

    def truth(self) -> bool | None:
        return None

    def length(self, world: World) -> Value[int]:
        return self.unknown("its length is only known at run time").value()

    def members(self) -> Sequence[Thing] | None:
        """What iterating gives, when every member is in sight."""
        return None

    def possible_members(self) -> Sequence[tuple[Thing, bool]] | None:
        """Failing that: all that iterating may give, each with whether it may be left out."""
        return None

    def any_member(self, world: World) -> Thing:
        """Stands for each member, when they are not all in sight."""
        return Unknown("it differs from one turn of a loop to the next", world.span, harmless=True)

    def dataset(self, world: World) -> Dataset:
        """This as a `train_dataset`."""
        return Dataset(self.length(world))

    def joined(self, other: Thing) -> Thing | None:
        """One thing that stands for both, if they agree in all that matters."""
        return None

    def value(self) -> Value[Any]:
        """This as an argument's value."""
        return Value(Opaque(), Certainty.EXACT, WRITTEN)

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        """Something unknown that comes of this. The first reason is the one worth showing."""
        return Unknown(why, span, harmless=True)


class Known(Thing):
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

    def described(self, origin: str, span: Span | None = None) -> Known:
        return Known(self.constant, origin, span or self.span, self.literal, self.certainty, self.assumes)

    def named(self, name: str) -> Known:
        """A bare number takes the first name that it is given as its origin. Text may be a secret."""
        is_bare = self.origin is WRITTEN and type(self.constant) in (int, float)
        return self.described(self._as_named(name)) if is_bare else self

    def _as_named(self, name: str) -> str:
        return f"{name} = {number(self.constant)}"

    def becoming(self, constant: object) -> Known:
        """A conversion of this, which is still a copy of its literal."""
        return Known(constant, self.origin, self.span, self.literal, self.certainty, self.assumes)

    def method(self, name: str, call: Call) -> Thing:
        from steplint.python.values.strings import string_method

        return string_method(self, name, call)

    def item(self, key: Thing, world: World) -> Thing:
        return computed(lambda text, index: text[index], (self, key), world.span)

    def truth(self) -> bool | None:
        return None if self.bounded else bool(self.constant)

    def length(self, world: World) -> Value[int]:
        return computed(len, (self,), world.span).value()

    def dataset(self, world: World) -> Dataset:
        return Dataset(Unknown("no training dataset is given", self.span).value())

    def joined(self, other: Thing) -> Thing | None:
        if not isinstance(other, Known) or type(other.constant) is not type(self.constant):
            return None
        if other.constant != self.constant:
            return None
        weaker = other if other.certainty > self.certainty else self
        literal = self.literal if self.literal == other.literal else None
        assumes = self.assumes | other.assumes
        return Known(self.constant, weaker.origin, weaker.span, literal, weaker.certainty, assumes)

    def value(self) -> Value[Any]:
        return Value(self.constant, self.certainty, self.origin, self.span, self.assumes)


NONE = Known(None)


class Unknown(Thing):
    """Anything at all. `harmless` says that calling it leaves its arguments as they are."""

    __slots__ = ("harmless", "span", "why")

    vague = True
    present = False

    def __init__(self, why: str, span: Span | None = None, harmless: bool = False) -> None:
        self.why = why
        self.span = span
        self.harmless = harmless

    def attribute(self, name: str, world: World) -> Thing:
        return self

    def item(self, key: Thing, world: World) -> Thing:
        return self

    def any_member(self, world: World) -> Thing:
        return self

    def set_attribute(self, name: str, entry: Entry, world: World) -> None:
        if not self.harmless:
            forget([entry.thing], Unknown("it is stored in an object that steplint cannot see", world.span))

    def set_item(self, key: Thing, entry: Entry, world: World) -> None:
        self.set_attribute("", entry, world)

    def call(self, call: Call) -> Thing:
        if self.harmless:
            call.lend_functions()
        else:
            call.out_of_sight("a call that steplint cannot follow")
        return self

    def value(self) -> Value[Any]:
        return Value(None, Certainty.UNKNOWN, self.why, self.span)

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return self


EXIT = Unknown("the program exits here")  # what `sys.exit()` gives


class Either(Thing):
    """One of a few things, depending on a branch that cannot be decided."""

    __slots__ = ("options", "span")

    vague = True

    def __init__(self, options: tuple[Thing, ...], span: Span | None) -> None:
        self.options = options
        self.span = span

    @property
    def present(self) -> bool:  # type: ignore[override]
        return all(option.present for option in self.options)

    def each(self, operation: Callable[[Thing], Thing]) -> Thing:
        return join([operation(option) for option in self.options], self.span)

    def _usable(self) -> list[Thing]:
        """None has no attributes or items, so a run that gets that far had another option."""
        return [option for option in self.options if not is_none(option)]

    def attribute(self, name: str, world: World) -> Thing:
        return join([option.attribute(name, world) for option in self._usable()], self.span)

    def item(self, key: Thing, world: World) -> Thing:
        return join([option.item(key, world) for option in self._usable()], self.span)

    def call(self, call: Call) -> Thing:
        return call.world.each_of(self._usable(), lambda option: option.call(call), self.span)

    def set_attribute(self, name: str, entry: Entry, world: World) -> None:
        world.each_of(self._usable(), lambda option: option.set_attribute(name, entry, world), self.span)

    def set_item(self, key: Thing, entry: Entry, world: World) -> None:
        world.each_of(self._usable(), lambda option: option.set_item(key, entry, world), self.span)

    def forget(self, why: Unknown) -> Iterable[Thing]:
        return self.options

    def truth(self) -> bool | None:
        truths = {option.truth() for option in self.options}
        return truths.pop() if len(truths) == 1 else None

    def length(self, world: World) -> Value[int]:
        return join([lift(option.length(world)) for option in self._usable()], self.span).value()

    def any_member(self, world: World) -> Thing:
        return join([option.any_member(world) for option in self.options], self.span)

    def dataset(self, world: World) -> Dataset:
        first, *others = [option.dataset(world) for option in self._usable()]
        if all(other == first for other in others):
            return first
        rows = join([lift(dataset.rows) for dataset in (first, *others)], self.span).value()
        return Dataset(rows, stream=first.stream and all(other.stream for other in others))

    def value(self) -> Value[Any]:
        values = tuple(option.value() for option in self.options)
        if all(isinstance(value.value, Opaque) for value in values):
            alike = all(value.value == values[0].value for value in values)
            return values[0] if alike else super().value()
        candidates = tuple(value for value in values if value.known)
        why = self.unknown("")
        return Value(None, Certainty.UNKNOWN, why.why, why.span, candidates=candidates)

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        harmless = all(not option.vague or option.unknown("").harmless for option in self.options)
        if first := next((option for option in self.options if isinstance(option, Unknown)), None):
            return Unknown(first.why, first.span, harmless)
        return Unknown("it depends on a condition that is only decided at run time", self.span, harmless)


class Method(Thing):
    """`owner.name`, which is not known to be anything until it is called."""

    __slots__ = ("name", "owner")

    vague = True
    present = False

    def __init__(self, owner: Thing, name: str) -> None:
        self.owner = owner
        self.name = name

    def call(self, call: Call) -> Thing:
        return self.owner.method(self.name, call)

    def forget(self, why: Unknown) -> Iterable[Thing]:
        return (self.owner,)

    def value(self) -> Value[Any]:
        return self.unknown("").value()

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return self.owner.unknown(f"{self.name} is only known at run time", span)


class Native(Thing):
    """A function that steplint implements, such as a library's decorator."""

    __slots__ = ("behaviour",)

    def __init__(self, behaviour: Callable[[Call], Thing]) -> None:
        self.behaviour = behaviour

    def call(self, call: Call) -> Thing:
        return self.behaviour(call)


def is_none(thing: Thing) -> bool:
    return isinstance(thing, Known) and not thing.present


def constant_of(thing: Thing | None) -> Any:
    """The Python value of a known scalar; None for anything else."""
    return thing.constant if isinstance(thing, Known) and not thing.bounded else None


def options_of(thing: Thing) -> tuple[Thing, ...]:
    return thing.options if isinstance(thing, Either) else (thing,)


def lift(value: Value[Any]) -> Known | Unknown:
    """A scalar `Value` as a thing."""
    if not value.known:
        return Unknown(value.origin, value.span, harmless=True)
    return Known(value.value, value.origin, value.span, None, value.certainty, value.assumes)


def join(things: Iterable[Thing], span: Span | None) -> Thing:
    """What stands for any one of `things`; `span` is the branch that chooses."""
    options: list[Thing] = []
    for option in (option for thing in things for option in options_of(thing)):
        for index, earlier in enumerate(options):
            if both := earlier if earlier is option else _joined(earlier, option):
                options[index] = both
                break
        else:
            options.append(option)
    if len(options) == 1:
        return options[0]
    if options and len(options) <= MOST_OPTIONS:
        return Either(tuple(options), span)
    cause = next((option for option in options if isinstance(option, Unknown)), None)
    why = Unknown("it depends on conditions that are only decided at run time", span)
    why = Unknown(cause.why, cause.span) if cause else why
    forget(options, why)  # a write through the result could no longer reach them
    return why


def _joined(first: Thing, second: Thing) -> Thing | None:
    if isinstance(first, Unknown) and isinstance(second, Unknown):
        return second if first.harmless and not second.harmless else first
    return first.joined(second)


def forget(things: Iterable[Thing], why: Unknown) -> None:
    """Makes unknown whatever code that holds `things` could change."""
    seen: dict[int, Thing] = {}
    waiting = list(things)
    while waiting:
        thing = waiting.pop()
        if id(thing) not in seen:
            seen[id(thing)] = thing
            waiting.extend(thing.forget(why))


def computed(function: Callable[..., object], operands: Sequence[Thing], span: Span | None) -> Thing:
    """A pure function of scalars, as certain as they are. The caller bounds its cost."""
    for index, operand in enumerate(operands):
        if isinstance(operand, Either):
            if sum(isinstance(other, Either) for other in operands) > 2:
                return operand.unknown("")
            before, after = operands[:index], operands[index + 1 :]
            return join([computed(function, (*before, one, *after), span) for one in operand.options], span)
        if not isinstance(operand, Known):
            return operand.unknown("it is computed from an object that steplint cannot read", span)
        if operand.bounded:
            return Unknown(f"it is computed from an upper bound ({operand.origin})", span, harmless=True)
    known: Sequence[Known] = operands  # type: ignore[assignment]
    try:
        return result_of(function(*(operand.constant for operand in known)), known, span)
    except OverflowError:
        return Unknown("the result is too large to work out", span, harmless=True)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        return Unknown(f"working it out raises {type(error).__name__}", span, harmless=True)


def result_of(constant: object, inputs: Sequence[Known], span: Span | None) -> Known:
    """Its origin names those inputs that are more than a bare literal."""
    result = Known(constant, WRITTEN, span)
    origins: dict[str, None] = {}
    for given in inputs:
        if given.origin is not WRITTEN:
            origins.update(dict.fromkeys(given.origin.removeprefix(_COMPUTED).split("; ")))
        if given.certainty:
            result.certainty = max(result.certainty, given.certainty)
            result.assumes |= given.assumes
    if origins:
        # The longest say the most: that a flag could override one, or that it is assumed.
        kept = sorted(origins, key=len)[-_MOST_ORIGINS:]
        result.origin = _COMPUTED + "; ".join(origin for origin in origins if origin in kept)
    return result
