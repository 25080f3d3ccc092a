"""Small things from the standard library, and their twins in NumPy, tqdm and Modal."""

import math
from collections.abc import Callable
from functools import partial

from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import ExternalName, ExternalResult
from steplint.python.interpreter.functions import Function, Partial
from steplint.python.interpreter.imports import any_module, import_named
from steplint.python.libraries.huggingface.arguments import ArgumentsObject
from steplint.python.libraries.stdlib.builtins import FUNCTIONS as BUILTINS
from steplint.python.libraries.stdlib.builtins import rounding, same_length
from steplint.python.libraries.support import Behaviour, pair, unread
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Native,
    Union,
    as_text,
    computed,
    constant_of,
    is_none,
)
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue, keywords_of
from steplint.python.values.sequences import MAX_MEMBERS, SequenceValue, lazily

_COPY_HOOKS = ("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__reduce__")


def copied(value: AbstractValue, call: Call, copies: dict[int, AbstractValue] | None = None) -> AbstractValue:
    """A deep copy if `copies`, the objects copied so far, is given."""
    if copies is not None and id(value) in copies:
        return copies[id(value)]
    if isinstance(value, Union):
        return value.each(lambda option: copied(option, call, copies))
    if isinstance(value, SequenceValue):
        members = value.members()
        if copies is None or members is None:
            return SequenceValue.copy_of(value, call.interpreter, value.kind)
        twin = copies[id(value)] = SequenceValue(call.interpreter, (), value.kind)
        twin.extend(pair(call, *(copied(member, call, copies) for member in members)), call.interpreter)
        return twin
    made: AbstractValue
    if isinstance(value, Instance) and value.of and any(map(value.of.lookup, _COPY_HOOKS)):
        return call.out_of_sight("copy")
    if isinstance(value, DictValue):
        made = cells = value.copy(call.interpreter)
    elif isinstance(value, ArgumentsObject):
        made = value.copy(call)
        cells = made.attributes
    elif type(value) is Instance:
        made = Instance(call.interpreter, value.of)
        cells = made.attributes = value.attributes.copy(call.interpreter)
    elif isinstance(value, DatasetValue):
        return value.method("copy", call.with_arguments([])) if value.maker.startswith("pandas") else value
    else:  # these are not copied, cannot change, or are not followed
        is_kept = isinstance(value, Const | Function | Class | ExternalName) or value.may_raise
        return value if is_kept or as_text(value) is not value else unread(call)
    if copies is not None:
        copies[id(value)] = made
        for key, entry in cells.entries.items():
            cells.store.set(key, entry.holding(copied(entry.value, call, copies)))
    return made


def namespace(call: Call) -> AbstractValue:
    made = Instance(call.interpreter)
    made.attributes = keywords_of(call)
    return made


def _partial(call: Call) -> AbstractValue:
    if call.hidden or call.spread or not call.positional:
        return call.out_of_sight("partial")
    return Partial(call.get(0), call.positional[1:], call.keywords)


def _shuffle(call: Call) -> AbstractValue:
    if isinstance(given := call.get(0), SequenceValue):
        given.holding()
    return NONE


def _sample(call: Call) -> AbstractValue:
    population = same_length(call.get(0, "population"), call)
    return SequenceValue.sized(call.interpreter, call.get(1, "k").to_value()).holding(population)


def _choices(call: Call) -> AbstractValue:
    population = same_length(call.get(0, "population"), call)
    return SequenceValue.sized(call.interpreter, call.get(None, "k", 1).to_value()).holding(population)


def _product(call: Call) -> AbstractValue:
    rows: list[list[AbstractValue]] = [[]]
    for given in call.args:
        members = given.iterated(call.interpreter).members()
        if members is None or call.keywords or call.spread or len(rows) * len(members) > MAX_MEMBERS:
            return call.out_of_sight("product")
        rows = [[*row, member] for row in rows for member in members]
    return lazily(call, lambda: pair(call, *(pair(call, *row) for row in rows)), ())


def _chain(call: Call) -> AbstractValue:
    def joined() -> AbstractValue:
        made = SequenceValue(call.interpreter, ())
        for given in call.args:
            made.extend(given, call.interpreter)
        return made

    return call.out_of_sight("chain") if call.spread else lazily(call, joined, call.args)


def _islice(call: Call) -> AbstractValue:
    given, *bounds = call.args or [NONE]
    part = computed(slice, bounds, call.span)
    if call.spread or not isinstance(part, Const) or any(type(constant_of(one)) is not int for one in bounds):
        return call.out_of_sight("islice")
    interpreter = call.interpreter
    return lazily(call, lambda: SequenceValue.copy_of(given, interpreter).item(part, interpreter), [given])


def _reduce(call: Call) -> AbstractValue:
    members = call.get(1).iterated(call.interpreter).members()
    if not members or call.keywords or call.spread:
        return call.out_of_sight("reduce")
    result, *rest = (*call.args[2:], *members)
    for member in rest:
        result = call.invoke(call.get(0), result, member)
    return result


def _import_module(call: Call) -> AbstractValue:
    name = constant_of(call.get(0, "name"))
    is_absolute = isinstance(name, str) and not name.startswith(".")
    return import_named(name, call.interpreter) if is_absolute else any_module(call)


def _default_dict(call: Call) -> AbstractValue:
    made = BUILTINS["builtins.dict"](call.with_arguments(call.positional[1:]))
    if isinstance(made, DictValue) and not is_none(call.get(0)):
        made.factory = call.get(0)
    return made


def _start(call: Call) -> AbstractValue:
    """`Thread(target=f, args=...)` is followed as a call. It may change what it reaches at any time."""
    members = call.get(None, "args").members()
    inner = Call(call.interpreter, call.span, [Binding(member) for member in members or ()], {})
    if "kwargs" in call.keywords or ("args" in call.keywords and members is None):
        inner.hidden = inner.spread = unread(call)
    if target := call.find(None, "target"):
        target.call(inner)
    return call.out_of_sight("Thread")


def _remote_function(call: Call) -> AbstractValue:
    """What Modal's decorator makes of a function."""
    ways = dict.fromkeys(("remote", "local", "spawn"), Binding(call.get(0)))
    return namespace(call.with_arguments([], ways))


def _rounded_to_float(function: Behaviour) -> Behaviour:
    return lambda call: BUILTINS["builtins.float"](call.with_arguments([Binding(function(call))], {}))


def _first(call: Call) -> AbstractValue:
    return call.find(0, "iterable") or ExternalResult("tqdm.tqdm", call)


def _applied(function: Callable[..., object], call: Call) -> AbstractValue:
    return computed(function, call.args, call.span)


_MATH = (math.sqrt, math.log, math.log2, math.log10, math.pow, math.gcd)

FUNCTIONS: dict[str, Behaviour] = {
    "math.ceil": rounding(math.ceil),
    "math.floor": rounding(math.floor),
    "numpy.ceil": _rounded_to_float(rounding(math.ceil)),
    "numpy.floor": _rounded_to_float(rounding(math.floor)),
    **{f"math.{function.__name__}": partial(_applied, function) for function in _MATH},
    "copy.copy": lambda call: copied(call.get(0), call),
    "copy.deepcopy": lambda call: copied(call.get(0), call, {}),
    "functools.partial": _partial,
    "functools.reduce": _reduce,
    "functools.wraps": lambda call: Native(_first),
    "itertools.chain": _chain,
    "itertools.islice": _islice,
    "itertools.product": _product,
    "<generator>.shuffle": _shuffle,
    **dict.fromkeys(("random.sample", "random.Random().sample"), _sample),
    "<generator>.choices": _choices,
    "collections.defaultdict": _default_dict,
    "sys._getframe": any_module,
    "inspect.currentframe": any_module,
    **{f"modal.{app}().function()()": _remote_function for app in ("App", "Stub")},
    **{f"modal.{app}().local_entrypoint()()": _first for app in ("App", "Stub")},
    "types.SimpleNamespace": namespace,
    "importlib.import_module": _import_module,
    "typing.cast": lambda call: call.get(1),
    "collections.OrderedDict": BUILTINS["builtins.dict"],
    "tqdm.tqdm": _first,
    "tqdm.trange": BUILTINS["builtins.range"],
    "threading.Thread": _start,
}
