"""The values that a hyperparameter search or a sweep chooses among."""

from collections.abc import Sequence

from steplint.model.arguments import Moment, Syntax
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import unread
from steplint.python.values.base import (
    MAX_OPTIONS,
    AbstractValue,
    Binding,
    Call,
    Const,
    Unknown,
    constant_of,
    is_none,
    join,
)
from steplint.python.values.mappings import DictValue, entries_of

# What `hyperparameter_search` tries when it is given no space. The epochs depend on its backend.
_DEFAULT_SPACE = {
    "learning_rate": (),
    "seed": (),
    "num_train_epochs": (),
    "per_device_train_batch_size": (4, 8, 16, 32, 64),
}


def chosen_among(choices: Sequence[AbstractValue] | None, why: Unknown) -> AbstractValue:
    return join([why, *(choices or ())], why.span)


class Trial(AbstractValue):
    """Optuna's. It remembers what it has suggested, by name."""

    def __init__(self, call: Call) -> None:
        self.suggested = DictValue(call.interpreter)

    def method(self, name: str, call: Call) -> AbstractValue:
        if not name.startswith("suggest_"):
            return call.pure() if not self.changed_by(name) else super().method(name, call)
        choices = call.get(1, "choices").members() if name == "suggest_categorical" else None
        low, high = (constant_of(call.get(*place)) for place in ((1, "low"), (2, "high")))
        step = constant_of(call.get(3, "step", 1))
        if name == "suggest_int" and {type(low), type(high), type(step)} == {int} and step > 0:
            choices = [Const(number, span=call.span) for number in range(low, high + 1, step)[:MAX_OPTIONS]]
        value = chosen_among(choices, call.unknown(LibraryOrigin.SEARCHED()))
        self.suggested.set_item(call.get(0, "name"), Binding(value, Syntax.DICT), call.interpreter)
        return value

    def changed_by(self, method: str) -> bool:
        return not method.startswith(("suggest_", "report", "should_prune", "set_user_attr"))


def swept(sweep: AbstractValue, call: Call) -> DictValue:
    """The `parameters` of a W&B sweep. One with a single `value` is fixed."""
    interpreter, why = call.interpreter, call.unknown(LibraryOrigin.SWEPT())
    parameters = sweep.find("parameters") if isinstance(sweep, DictValue) else None
    entries, hidden = entries_of(parameters or unread(call, sweep), interpreter)
    for name, entry in entries.items():
        rule = entry.value if isinstance(entry.value, DictValue) else DictValue(interpreter)
        values = rule.find("values")
        value = rule.find("value") or chosen_among(values.members() if values else None, why)
        entries[name] = Binding(value, Syntax.DICT)
    return DictValue(interpreter, entries, hidden)


def search_space(call: Call) -> tuple[DictValue, DictValue]:
    """The arguments that `hyperparameter_search` sets, and the same by the names that it reports."""
    interpreter, given, trial = call.interpreter, call.get(0, "hp_space"), Trial(call)
    why = call.unknown(LibraryOrigin.SEARCHED())
    if is_none(given):
        defaults = {
            name: chosen_among([*map(Const, choices)], why) for name, choices in _DEFAULT_SPACE.items()
        }
        space: AbstractValue = DictValue(interpreter, {name: Binding(one) for name, one in defaults.items()})
    else:
        space = call.invoke(given, trial)
    if isinstance(space, DictValue) and "parameters" in space.entries:
        space = swept(space, call)
    entries, hidden = entries_of(space, interpreter)
    for name, entry in entries.items():
        value = why if isinstance(entry.value, ExternalResult) else entry.value  # one of Ray's distributions
        entries[name] = entry._replace(value=value, moment=Moment.ASSIGNED)
    arguments = DictValue(interpreter, entries, hidden and why)
    return arguments, trial.suggested if trial.suggested.store.slots else arguments
