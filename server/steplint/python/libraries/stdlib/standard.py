"""Small things from the standard library, and their twins in NumPy and tqdm."""

from __future__ import annotations

import math

from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.external import External, is_trusted
from steplint.python.interpreter.functions import Partial
from steplint.python.libraries.huggingface.training import ArgumentsObject
from steplint.python.libraries.stdlib.builtins import FUNCTIONS as BUILTINS
from steplint.python.libraries.stdlib.builtins import Behaviour, rounding, same_length
from steplint.python.values.base import NONE, Either, Native, Thing, Unknown, computed, constant_of
from steplint.python.values.calls import Call, Entry
from steplint.python.values.mappings import Dictionary, keywords_of
from steplint.python.values.sequences import MOST_MEMBERS, Items


def copied(thing: Thing, call: Call, copies: dict[int, Thing] | None = None) -> Thing:
    """A deep copy if `copies`, the objects copied so far, is given."""
    if copies is not None and id(thing) in copies:
        return copies[id(thing)]
    if isinstance(thing, Either):
        return thing.each(lambda option: copied(option, call, copies))
    if isinstance(thing, Items):
        members = thing.members()
        if copies is None or members is None:
            return Items.copy_of(thing, call.world, thing.kind)
        twin = copies[id(thing)] = Items(call.world, (), thing.kind)
        twin.extend(Items(call.world, [copied(member, call, copies) for member in members]), call.world)
        return twin
    made: Thing
    if isinstance(thing, Dictionary):
        made = cells = thing.copy(call.world)
    elif isinstance(thing, ArgumentsObject):
        made = thing.copy(call)
        cells = made.attributes
    elif type(thing) is Instance:
        made = Instance(call.world, thing.of)
        cells = made.attributes = thing.attributes.copy(call.world)
    else:
        return thing
    if copies is not None:
        copies[id(thing)] = made
        for key, entry in cells.entries.items():
            cells.store.set(key, entry.holding(copied(entry.thing, call, copies)))
    return made


def namespace(call: Call) -> Thing:
    made = Instance(call.world)
    made.attributes = keywords_of(call)
    return made


def _partial(call: Call) -> Thing:
    if call.hidden or call.spread or not call.positional:
        return call.out_of_sight("partial() with arguments that cannot be read")
    return Partial(call.get(0), call.positional[1:], call.keywords)


def _shuffle(call: Call) -> Thing:
    if isinstance(given := call.get(0), Items):
        given.holding()
    return NONE


def _sample(call: Call) -> Thing:
    same_length(call.get(0, "population"), call)
    return Items.sized(call.world, call.get(1, "k").value())


def _product(call: Call) -> Thing:
    rows: list[list[Thing]] = [[]]
    for given in call.args:
        members = given.members()
        if members is None or call.keywords or call.spread or len(rows) * len(members) > MOST_MEMBERS:
            return call.out_of_sight("product() of lists that cannot be read")
        rows = [[*row, member] for row in rows for member in members]
    return Items(call.world, [Items(call.world, row, "tuple") for row in rows])


def _reduce(call: Call) -> Thing:
    members = call.get(1).members()
    if not members or call.keywords or call.spread:
        return call.out_of_sight("reduce() of a list that cannot be read")
    result, *rest = (*call.args[2:], *members)
    for member in rest:
        result = call.invoke(call.get(0), result, member)
    return result


def _import_module(call: Call) -> Thing:
    name = constant_of(call.get(0, "name"))
    if not isinstance(name, str) or not is_trusted(name):
        return Unknown("the module is imported by a name that steplint does not follow", call.span)
    call.world.imports.setdefault(name.partition(".")[0])
    return External(name)


def _start(call: Call) -> Thing:
    """`Thread(target=f, args=...)` and the like: taken as a call, made there and then."""
    members = call.get(None, "args").members() or ()
    if target := call.find(None, "target"):
        inner = Call(call.world, call.span, [Entry(member) for member in members], {})
        if "kwargs" in call.keywords or ("args" in call.keywords and not members):
            inner.hidden = inner.spread = call.unknown("it is passed in a way that steplint cannot follow")
        target.call(inner)
    return call.unknown("a thread or process")


def _rounded_to_float(function: Behaviour) -> Behaviour:
    return lambda call: BUILTINS["builtins.float"](call.with_arguments([Entry(function(call))], {}))


def _array(call: Call) -> Thing:
    from steplint.python.libraries.data.frames import Array

    given = call.get(0)
    return given.unknown("an array", call.span) if given.vague else Array(given.dataset(call.world))


def _first(call: Call) -> Thing:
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
