"""What an expression may stand for, and a call of it. These define each other, so they share a file.

The defaults are the conservative ones: an operation without a model invalidates all that it can reach.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from steplint.model.arguments import Moment, Syntax
from steplint.model.dataset import Dataset
from steplint.model.origin import DEFAULT, WRITTEN, Origin
from steplint.model.value import Certainty, Opaque, Value, unknown
from steplint.python.origins import PythonOrigin, computed_from
from steplint.python.values.heap import ABSENT, Changes
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

T = TypeVar("T")

MAX_OPTIONS = 8


class AbstractValue:
    """An object that surely exists."""

    __slots__ = ()

    may_raise = False  # working it out may have raised
    present = True  # surely not None
    is_lazy = False  # an iterator or a view: see `used`
    is_run = False  # a run's arguments
    is_context_manager = False  # one that gives itself to `as`, changes nothing and swallows no exception

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return Method(self, name)

    def method(self, name: str, call: Call) -> AbstractValue:
        """`self.name(...)`, unless `attribute` gave something else for that name."""
        return call.out_of_sight(name, self)

    def changed_by(self, method: str) -> bool:
        """Whether calling this method may change it or the arguments, in code that is not followed."""
        return method not in ("get", "keys", "values", "items", "copy", "index", "count")

    def call(self, call: Call) -> AbstractValue:
        return call.out_of_sight(call.callee, self)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        why = self.unknown(PythonOrigin.RUN_TIME(interpreter.subject), interpreter.span)
        return escape(self.held(), why, interpreter)

    def has(self, key: AbstractValue) -> bool | None:
        return None

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        """`self + other` and the like, by the operator's symbol."""
        return None

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        self._store(entry.value, interpreter)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        self._store(entry.value, interpreter)

    def remove(self, key: AbstractValue, interpreter: Interpreter) -> None:
        """`del self[key]`"""
        self._store(key, interpreter)

    def _store(self, value: AbstractValue, interpreter: Interpreter) -> None:
        why = Unknown(PythonOrigin.STORED(interpreter.subject), interpreter.span)
        run_unknown_code([self, value], why, interpreter)

    def named(self, name: str) -> AbstractValue:
        """This as it is assigned to a variable or an attribute."""
        return self

    def used(self, interpreter: Interpreter) -> AbstractValue:
        """A lazy value as it is each time that an expression gives it."""
        return self

    def iterated(self, interpreter: Interpreter) -> AbstractValue:
        """What to ask for members, once for each time that it is iterated, as a file is used up by that."""
        return self

    def held(self) -> Sequence[AbstractValue]:
        """What reading from it may give, as far as that could be changed."""
        return ()

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        """Unknown code may have changed it. Returns what that code could reach through it."""
        return self.held()

    def called_back(self, call: Call) -> None:
        """It is an argument of a library's function that changes nothing itself, but may call it."""

    def truth(self) -> bool | None:
        return None

    def length(self, interpreter: Interpreter) -> Value[int]:
        return self.unknown(PythonOrigin.LENGTH_OF(interpreter.subject), interpreter.span).to_value()

    def members(self) -> Sequence[AbstractValue] | None:
        """What iterating gives, when every member is in sight."""
        return None

    def possible_members(self) -> Sequence[tuple[AbstractValue, bool]] | None:
        """Failing that: all that iterating may give, each with whether it may be left out."""
        return None

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        """Stands for each member, when they are not all in sight."""
        why = self.unknown(PythonOrigin.MEMBER_OF(interpreter.subject), interpreter.span)
        return escape(self.held(), why, interpreter)

    def projected(self, attribute: str) -> AbstractValue | None:
        """`[each.attribute for each in self]`, if that is known though the members are not."""
        return None

    def dataset(self, interpreter: Interpreter) -> Dataset:
        """This as a `train_dataset`."""
        return Dataset(self.length(interpreter))

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        """One value that stands for both, if they agree in all that matters."""
        return None

    def to_value(self) -> Value[Any]:
        """This as an argument's value."""
        return Value(Opaque(), Certainty.EXACT, WRITTEN)

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        """Something unknown that comes of this. The first reason is the one worth showing."""
        return Unknown(why or PythonOrigin.OBJECT(), span)


class Const(AbstractValue):
    """None, a bool, a number, a string, or a slice."""

    __slots__ = ("assumes", "certainty", "constant", "literal", "origin", "span")

    def __init__(
        self,
        constant: Any,
        origin: Origin = WRITTEN,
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

    def described(self, origin: Origin, span: Span | None = None) -> Const:
        return Const(self.constant, origin, span or self.span, self.literal, self.certainty, self.assumes)

    def named(self, name: str) -> Const:
        """A bare number takes the first name that it is given as its origin. Text may be a secret."""
        is_bare = self.origin is WRITTEN and type(self.constant) in (int, float)
        return self.described(PythonOrigin.NAMED(name, self.constant)) if is_bare else self

    def becoming(self, constant: object) -> Const:
        """A conversion of this, which is still a copy of its literal."""
        return Const(constant, self.origin, self.span, self.literal, self.certainty, self.assumes)

    def method(self, name: str, call: Call) -> AbstractValue:
        dotted = f"builtins.{type(self.constant).__name__}.{name}"
        return call.modelled(dotted, self) or call.pure(PythonOrigin.RESULT(name))

    def changed_by(self, method: str) -> bool:
        return False

    def has(self, key: AbstractValue) -> bool | None:
        return computed(lambda text, part: part in text, (self, key), None).truth()

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return computed(lambda text, index: text[index], (self, key), interpreter.span)

    def truth(self) -> bool | None:
        return None if self.bounded else bool(self.constant)

    def length(self, interpreter: Interpreter) -> Value[int]:
        return computed(len, (self,), interpreter.span).to_value()

    def dataset(self, interpreter: Interpreter) -> Dataset:
        return Dataset(unknown(PythonOrigin.NO_DATASET(), self.span))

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
    """Anything at all, including any value that has escaped."""

    __slots__ = ("span", "why")

    may_raise = True
    present = False

    def __init__(self, why: Origin, span: Span | None = None) -> None:
        self.why = why
        self.span = span

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return self

    def changed_by(self, method: str) -> bool:
        return True

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return self

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        if interpreter.heap.due:  # it may be a generator
            why = Unknown(PythonOrigin.CHANGED_BY(interpreter.subject), interpreter.span)
            run_unknown_code((), why, interpreter)
        return self

    def call(self, call: Call) -> AbstractValue:
        call.out_of_sight(call.callee)
        return self

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        return self if isinstance(other, Unknown) else None

    def to_value(self) -> Value[Any]:
        return unknown(self.why, self.span)

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return self


ELLIPSIS = Unknown(PythonOrigin.PLACEHOLDER())
EXIT = Unknown(PythonOrigin.EXIT())  # what `sys.exit()` gives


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

    @property
    def is_lazy(self) -> bool:  # type: ignore[override]
        return any(option.is_lazy for option in self.options)

    def used(self, interpreter: Interpreter) -> AbstractValue:
        return self.each(lambda option: option.used(interpreter))

    def iterated(self, interpreter: Interpreter) -> AbstractValue:
        return self.each(lambda option: option.iterated(interpreter))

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
        return each_of(call.interpreter, self._usable(), lambda option: option.call(call), self.span)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        each_of(
            interpreter,
            self._usable(),
            lambda option: option.set_attribute(name, entry, interpreter),
            self.span,
        )

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        each_of(
            interpreter, self._usable(), lambda option: option.set_item(key, entry, interpreter), self.span
        )

    def remove(self, key: AbstractValue, interpreter: Interpreter) -> None:
        each_of(interpreter, self._usable(), lambda option: option.remove(key, interpreter), self.span)

    def held(self) -> Sequence[AbstractValue]:
        return [value for option in self.options for value in option.held()]

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return self.options

    def called_back(self, call: Call) -> None:
        for option in self.options:
            option.called_back(call)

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
        why = self.unknown()
        return Value(None, Certainty.UNKNOWN, why.why, why.span, candidates=candidates)

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        first = next((option for option in self.options if isinstance(option, Unknown)), None)
        return first or Unknown(PythonOrigin.CONDITION(), self.span)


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

    def held(self) -> Sequence[AbstractValue]:
        return (self.owner,)

    def called_back(self, call: Call) -> None:
        if self.owner.changed_by(self.name):
            call.out_of_sight(self.name, self.owner)

    def to_value(self) -> Value[Any]:
        return self.unknown().to_value()

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return self.owner.unknown(PythonOrigin.RUN_TIME(self.name), span)


class Native(AbstractValue):
    """A function that steplint implements, such as a library's decorator."""

    __slots__ = ("behaviour",)

    def __init__(self, behaviour: Callable[[Call], AbstractValue]) -> None:
        self.behaviour = behaviour

    def call(self, call: Call) -> AbstractValue:
        return self.behaviour(call)


class Binding(NamedTuple):
    """A keyword, a dict's entry or an attribute. `key` and `text` are as in `Argument`."""

    value: AbstractValue
    syntax: Syntax = Syntax.KEYWORD
    key: Span | None = None
    text: Span | None = None
    optional: bool = False  # only some paths set it
    moment: Moment = Moment.CONSTRUCTED
    replaces: Binding | None = None

    def holding(self, value: AbstractValue) -> Binding:
        return Binding(value, *self[1:])


def join_slots(values: list[Any], span: Span | None) -> Any:
    """Joins what several paths left in one slot: values or bindings, or nothing."""
    present = [value for value in values if value is not ABSENT]
    if not isinstance(present[0], Binding):
        return join(present, span)
    latest = max(present, key=lambda entry: entry.key.order if entry.key else ())
    optional = len(present) < len(values) or any(entry.optional for entry in present)
    return latest._replace(value=join([entry.value for entry in present], span), optional=optional)


def weakened(old: Any, new: Any, why: Unknown, interpreter: Interpreter) -> Any:
    """What a slot holds after a write that may have been made any number of times, with other values."""
    held = [value for value in (old, new) if value is not ABSENT]
    escape([value.value if isinstance(value, Binding) else value for value in held], why, interpreter)
    if not held or not isinstance(held[-1], Binding):
        return why if held else ABSENT
    return held[-1]._replace(value=why, optional=len(held) < 2 or any(entry.optional for entry in held))


class Call:
    __slots__ = (
        "anchor",
        "callee",
        "hidden",
        "interpreter",
        "keywords",
        "positional",
        "receiver",
        "span",
        "spread",
    )

    def __init__(
        self,
        interpreter: Interpreter,
        span: Span,
        positional: list[Binding],
        keywords: dict[str, Binding],
        anchor: Span | None = None,
    ) -> None:
        self.interpreter = interpreter
        self.span = span
        self.anchor = anchor or span  # the callee
        self.callee = "a function"  # as written, or the name by which a model was found
        self.receiver: AbstractValue = NONE  # what a model was called on
        self.positional = positional
        self.keywords = keywords
        self.spread: Unknown | None = None  # an unresolved `*args`, after `positional`
        self.hidden: Unknown | None = None  # an unresolved `**kwargs`

    @property
    def args(self) -> list[AbstractValue]:
        return [entry.value for entry in self.positional]

    def values(self) -> Iterator[AbstractValue]:
        return (entry.value for entry in (*self.positional, *self.keywords.values()))

    def find(self, position: int | None, name: str = "") -> AbstractValue | None:
        """An argument by position or name; None if it is surely not given."""
        if position is not None and position < len(self.positional):
            return self.positional[position].value
        if entry := self.keywords.get(name):
            if entry.optional:
                return Unknown(PythonOrigin.OPTIONAL(name), entry.key)
            return entry.value
        return (self.spread if position is not None else None) or (self.hidden if name else None)

    def get(self, position: int | None, name: str = "", default: object = None) -> AbstractValue:
        """As `find`, with the parameter's scalar default."""
        return self.find(position, name) or (NONE if default is None else Const(default, DEFAULT))

    def with_arguments(self, positional: list[Binding], keywords: dict[str, Binding] | None = None) -> Call:
        """The same place and unresolved parts, with other arguments."""
        keywords = self.keywords if keywords is None else keywords
        call = Call(self.interpreter, self.span, positional, keywords, self.anchor)
        call.spread, call.hidden = self.spread, self.hidden
        call.callee, call.receiver = self.callee, self.receiver
        return call

    def invoke(self, function: AbstractValue, *args: AbstractValue) -> AbstractValue:
        """Calls a function that was given as an argument."""
        call = Call(self.interpreter, self.span, [Binding(arg) for arg in args], {}, self.anchor)
        call.callee = self.callee
        return function.call(call)

    def modelled(self, name: str, receiver: AbstractValue) -> AbstractValue | None:
        """What the model of that name gives, if there is one."""
        if not (behaviour := self.interpreter.models.function(name)):
            return None
        self.callee, self.receiver = name, receiver
        result: AbstractValue = behaviour(self)
        return result

    def unknown(self, why: Origin) -> Unknown:
        return Unknown(why, self.span)

    def pure(self, why: Origin | None = None) -> Unknown:
        """The callee changes none of its arguments, and its result holds none."""
        self.escape_functions()
        return self.unknown(why or PythonOrigin.RESULT(self.callee))

    def escape(self, *values: AbstractValue) -> None:
        """The result is unknown, and may be or hold these."""
        escape(values, self.unknown(PythonOrigin.CHANGED(self.callee)), self.interpreter)

    def escape_functions(self) -> None:
        """The callee may call those of its arguments that are functions."""
        for value in self.values():
            value.called_back(self)

    def out_of_sight(self, callee: str, *others: AbstractValue) -> Unknown:
        """The callee may do anything to its arguments and to `others`, and return anything."""
        why = self.unknown(PythonOrigin.CHANGED(callee))
        run_unknown_code([*self.values(), *others], why, self.interpreter)
        return self.unknown(PythonOrigin.RESULT(callee))


Behaviour = Callable[[Call], AbstractValue]


def is_none(value: AbstractValue) -> bool:
    return isinstance(value, Const) and not value.present


def constant_of(value: AbstractValue | None) -> Any:
    """The Python value of a known scalar; None for anything else."""
    return value.constant if isinstance(value, Const) and not value.bounded else None


def as_text(value: AbstractValue) -> AbstractValue:
    """A scalar as it is, and a path as its text."""
    text: AbstractValue = getattr(value, "text", value)
    return text


def options_of(value: AbstractValue) -> tuple[AbstractValue, ...]:
    return value.options if isinstance(value, Union) else (value,)


def lift(value: Value[Any]) -> Const | Unknown:
    """A scalar `Value` as an abstract value."""
    if not value.known:
        return Unknown(value.origin, value.span)
    return Const(value.value, value.origin, value.span, None, value.certainty, value.assumes)


def join(values: Iterable[AbstractValue], span: Span | None) -> AbstractValue:
    """What stands for any one of `values`; `span` is the branch that chooses."""
    options: list[AbstractValue] = []
    for option in (option for value in values for option in options_of(value)):
        for index, earlier in enumerate(options):
            if both := earlier if earlier is option else earlier.joined(option):
                options[index] = both
                break
        else:
            options.append(option)
    if len(options) == 1:
        return options[0]
    if options and len(options) <= MAX_OPTIONS:
        return Union(tuple(options), span)
    cause = next((option for option in options if isinstance(option, Unknown)), None)
    why = cause or Unknown(PythonOrigin.CONDITION(), span)
    invalidate(options, why)  # a write through the result could no longer reach them
    return why


def merge(interpreter: Interpreter, paths: Sequence[Changes], span: Span | None) -> None:
    interpreter.budget.steps += sum(map(len, paths))
    interpreter.heap.merge(paths, lambda values: join_slots(values, span))


def each_of(
    interpreter: Interpreter,
    options: Sequence[T],
    action: Callable[[T], AbstractValue | None],
    span: Span | None,
) -> AbstractValue:
    """Does `action` for one of the options, not knowing which."""
    if len(options) == 1:
        return action(options[0]) or NONE
    mark = interpreter.heap.mark()
    results, paths = [], []
    for option in options:
        results.append(action(option) or NONE)
        paths.append(interpreter.heap.rewind(mark))
    merge(interpreter, paths, span)
    return join(results, span)


def escape(values: Iterable[AbstractValue], why: Unknown, interpreter: Interpreter) -> Unknown:
    """An unknown may now be any of `values`, so they are invalidated when unknown code next runs."""
    for value in values:
        if not isinstance(value, Const | Unknown):
            interpreter.heap.escaped.set(value, why)
    return why


def run_unknown_code(values: Iterable[AbstractValue], why: Unknown, interpreter: Interpreter) -> None:
    """It reaches `values`, and all that escaped earlier. It may also raise."""
    heap = interpreter.heap
    interpreter.risks += 1
    earlier = [holder for holder in heap.due if holder in heap.escaped.slots]
    invalidate([*values, *earlier], why)
    for holder in earlier:
        heap.due.pop(holder, None)
    heap.due = {holder: None for holder in heap.due if holder in heap.escaped.slots}


def invalidate(values: Iterable[AbstractValue], why: Unknown) -> None:
    """Makes unknown whatever code that holds `values` could change."""
    seen: set[AbstractValue] = set()
    waiting = list(values)
    while waiting:
        if (value := waiting.pop()) not in seen:
            seen.add(value)
            waiting.extend(value.invalidate(why))


def computed(
    function: Callable[..., object], operands: Sequence[AbstractValue], span: Span | None
) -> AbstractValue:
    """A pure function of scalars, as certain as they are. The caller bounds its cost."""
    for index, operand in enumerate(operands):
        if isinstance(operand, Union):
            if sum(isinstance(other, Union) for other in operands) > 2:
                return operand.unknown()
            before, after = operands[:index], operands[index + 1 :]
            return join([computed(function, (*before, one, *after), span) for one in operand.options], span)
        if not isinstance(operand, Const):
            return operand.unknown(None, span)
        if operand.bounded:
            return Unknown(PythonOrigin.FROM_BOUND(operand.origin), span)
    known: Sequence[Const] = operands  # type: ignore[assignment]
    try:
        return result_of(function(*(operand.constant for operand in known)), known, span)
    except OverflowError:
        return Unknown(PythonOrigin.TOO_LARGE(), span)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        return Unknown(PythonOrigin.RAISES(type(error).__name__), span)


def result_of(constant: object, inputs: Sequence[Const], span: Span | None) -> Const:
    """As certain as its inputs, whose origins it names."""
    result = Const(constant, computed_from([given.origin for given in inputs]), span)
    for given in inputs:
        if given.certainty:
            result.certainty = max(result.certainty, given.certainty)
            result.assumes |= given.assumes
    return result
