"""Small things from the standard library, and their twins in NumPy and tqdm."""

from __future__ import annotations

import math

from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.external import ExternalName, is_trusted
from steplint.python.interpreter.functions import Partial
from steplint.python.libraries.huggingface.training import ArgumentsObject
from steplint.python.libraries.stdlib.builtins import FUNCTIONS as BUILTINS
from steplint.python.libraries.stdlib.builtins import Behaviour, rounding, same_length
from steplint.python.values.base import NONE, AbstractValue, Native, Union, Unknown, computed, constant_of
from steplint.python.values.calls import Binding, Call
from steplint.python.values.mappings import DictValue, keywords_of
from steplint.python.values.sequences import MAX_MEMBERS, SequenceValue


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
        twin.extend(
            SequenceValue(call.interpreter, [copied(member, call, copies) for member in members]),
            call.interpreter,
        )
        return twin
    made: AbstractValue
    if isinstance(value, DictValue):
        made = cells = value.copy(call.interpreter)
    elif isinstance(value, ArgumentsObject):
        made = value.copy(call)
        cells = made.attributes
    elif type(value) is Instance:
        made = Instance(call.interpreter, value.of)
        cells = made.attributes = value.attributes.copy(call.interpreter)
    else:
        return value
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
        return call.out_of_sight("partial() with arguments that cannot be read")
    return Partial(call.get(0), call.positional[1:], call.keywords)


def _shuffle(call: Call) -> AbstractValue:
    if isinstance(given := call.get(0), SequenceValue):
        given.holding()
    return NONE


def _sample(call: Call) -> AbstractValue:
    same_length(call.get(0, "population"), call)
    return SequenceValue.sized(call.interpreter, call.get(1, "k").to_value())


def _product(call: Call) -> AbstractValue:
    rows: list[list[AbstractValue]] = [[]]
    for given in call.args:
        members = given.members()
        if members is None or call.keywords or call.spread or len(rows) * len(members) > MAX_MEMBERS:
            return call.out_of_sight("product() of lists that cannot be read")
        rows = [[*row, member] for row in rows for member in members]
    return SequenceValue(call.interpreter, [SequenceValue(call.interpreter, row, "tuple") for row in rows])


def _reduce(call: Call) -> AbstractValue:
    members = call.get(1).members()
    if not members or call.keywords or call.spread:
        return call.out_of_sight("reduce() of a list that cannot be read")
    result, *rest = (*call.args[2:], *members)
    for member in rest:
        result = call.invoke(call.get(0), result, member)
    return result


def _import_module(call: Call) -> AbstractValue:
    name = constant_of(call.get(0, "name"))
    if not isinstance(name, str) or not is_trusted(name):
        return Unknown("the module is imported by a name that steplint does not follow", call.span)
    call.interpreter.imports.setdefault(name.partition(".")[0])
    return ExternalName(name)


def _start(call: Call) -> AbstractValue:
    """`Thread(target=f, args=...)` and the like: taken as a call, made there and then."""
    members = call.get(None, "args").members() or ()
    if target := call.find(None, "target"):
        inner = Call(call.interpreter, call.span, [Binding(member) for member in members], {})
        if "kwargs" in call.keywords or ("args" in call.keywords and not members):
            inner.hidden = inner.spread = call.unknown("it is passed in a way that steplint cannot follow")
        target.call(inner)
    return call.unknown("a thread or process")


def _rounded_to_float(function: Behaviour) -> Behaviour:
    return lambda call: BUILTINS["builtins.float"](call.with_arguments([Binding(function(call))], {}))


def _array(call: Call) -> AbstractValue:
    from steplint.python.libraries.data.frames import Array

    given = call.get(0)
    return given.unknown("an array", call.span) if given.may_raise else Array(given.dataset(call.interpreter))


def _first(call: Call) -> AbstractValue:
    return call.find(0, "iterable") or call.unknown("a progress bar")


FUNCTIONS: dict[str, Behaviour] = {
    "math.ceil": rounding(math.ceil),
    "math.floor": rounding(math.floor),
    "numpy.ceil": _rounded_to_float(rounding(math.ceil)),
    "numpy.floor": _rounded_to_float(rounding(math.floor)),
    **{
        f"math.{function.__name__}": (
            lambda call, function=function: computed(function, call.args, call.span)
        )
        for function in (math.sqrt, math.log, math.log2, math.log10, math.pow, math.gcd)
    },
    "copy.copy": lambda call: copied(call.get(0), call),
    "copy.deepcopy": lambda call: copied(call.get(0), call, {}),
    "functools.partial": _partial,
    "functools.reduce": _reduce,
    "functools.wraps": lambda call: Native(_first),
    "itertools.product": _product,
    "random.shuffle": _shuffle,
    "numpy.random.shuffle": _shuffle,
    "random.sample": _sample,
    "numpy.array": _array,
    "numpy.asarray": _array,
    "types.SimpleNamespace": namespace,
    "importlib.import_module": _import_module,
    "typing.cast": lambda call: call.get(1),
    "collections.OrderedDict": BUILTINS["builtins.dict"],
    "tqdm.tqdm": _first,
    "tqdm.trange": BUILTINS["builtins.range"],
    "threading.Thread": _start,
}
