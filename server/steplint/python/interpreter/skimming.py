"""In place of following code: finds what it could change, from its syntax and the present values."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from steplint.model.arguments import Syntax
from steplint.python.analysis.effects import ANY, RESULT, Effects, Route, effects_of
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import ExternalName, ExternalPart, ExternalResult
from steplint.python.interpreter.functions import Function, Partial
from steplint.python.interpreter.imports import Module
from steplint.python.interpreter.scopes import Frame, Namespace, Scope
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    AbstractValue,
    Binding,
    Call,
    Const,
    Unknown,
    invalidate,
    options_of,
    run_unknown_code,
)
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.heap import ABSENT
from steplint.python.values.mappings import DictValue, holder_of
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter

Values = list[AbstractValue]
Arguments = Sequence[tuple[int | str | None, Values]]

# They change nothing, but their results hold their arguments' members.
_COPIES = "all any dict enumerate filter frozenset iter list map max min reversed set sorted sum tuple zip"
_COPYING = frozenset(f"builtins.{name}" for name in _COPIES.split())


class Code(AbstractValue):
    """A statement or a generator expression, as something that unknown code may run."""

    def __init__(self, node: ast.AST, frame: Frame) -> None:
        self.interpreter, self.scope = frame.interpreter, frame.scope
        self.node, self.unit = node, frame.unit

    @property
    def effects(self) -> Effects:
        return effects_of(self.node, self.unit)

    def called_back(self, call: Call) -> None:
        invalidate([self], call.unknown(PythonOrigin.ITERATOR()))

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return skim(self, why, self.interpreter)


def give_up(node: ast.AST, frame: Frame, why: Unknown) -> Unknown:
    """What becomes of any node that is not followed: whatever it could change is unknown."""
    code = Code(node, frame)
    run_unknown_code([code, *filter(None, [frame.yields])], why, frame.interpreter)
    frame.interpreter.heap.escaped.set(code, ABSENT)  # it has run, and will not run again
    for name in code.effects.assigned:
        frame.scope.bind(name, why)
    return why


def skim(holder: Function | Partial | Code, why: Unknown, interpreter: Interpreter) -> Values:
    """Makes unknown the slots that running it could set, and returns what else it could change."""
    if holder in interpreter.heap.escaped.slots and holder not in interpreter.heap.due:
        return []
    walk = _Skim(holder, why, interpreter)
    if isinstance(holder, Code):
        walk.waiting.append(_Body(holder.effects, holder.scope, {}, None))
    else:
        walk.call(holder, [])
    while walk.waiting:
        walk.run(walk.waiting.pop())
    interpreter.heap.settle(holder, why)
    return walk.reached


class _Body(NamedTuple):
    effects: Effects
    scope: Scope
    own: Mapping[str, Values]  # its local names, with what is given for them
    function: Function | None


class _Skim:
    """Values that it cannot find are left out: unknown code made them, so they have escaped already."""

    def __init__(self, holder: AbstractValue, why: Unknown, interpreter: Interpreter) -> None:
        self.holder, self.why, self.interpreter = holder, why, interpreter
        self.reached: Values = []
        self.waiting: list[_Body] = []
        self.seen: set[object] = set()
        self.circular: set[str] = set()
        self.found: dict[Route, Values | None] = {}  # in the present body; None while it is being found

    def run(self, body: _Body) -> None:
        effects, scope = body.effects, body.scope
        self.scope, self.found, self.circular = scope, {}, set()
        self.interpreter.budget.steps += 1 + len(effects.calls) // 4
        for route in effects.read:
            if any(isinstance(one, Instance | Module) or one.held() for one in self._at(route[:1], body)):
                self._at(route, body)  # it may run a property
        for receivers, method, arguments in effects.calls:
            given = [
                (slot, values) for slot, routes in arguments if routes and (values := self.find(routes, body))
            ]
            found = self._parents(body, method) if receivers == [("super", RESULT)] else None
            for receiver in found or self.find(receivers, body) or [self.why]:
                self.call(receiver, given) if found or not method else self.call_method(
                    receiver, method, given
                )
        outlive = effects.declared if body.function else effects.assigned
        kept = [route for name in outlive for route in effects.aliases.get(name, ())]
        self.reached += self.find([*effects.given_away, *kept], body)
        for *way, key in effects.stores:
            # A table is changed through its parts, as in `table.loc[row] = ...`.
            self.reached += [
                one for one in self.find([tuple(way[:-1] or way)], body) if isinstance(one, DatasetValue)
            ]
            for owner in self.find([tuple(way)], body):
                self.store(owner, key)
        for name in effects.declared:
            self.store(Namespace(scope.owner(name) or scope.module), name)

    def _parents(self, body: _Body, method: str) -> Values:
        owner = body.function and body.function.owner
        found = owner and owner.lookup(method, owner)
        selves = next(iter(body.own.values()), None) or [self.why]
        return [Partial(found, [Binding(one)], {}) for one in selves] if found else []

    def find(self, routes: Iterable[Route], body: _Body) -> Values:
        return [value for route in routes for value in self._at(route, body)]

    def _at(self, route: Route, body: _Body) -> Values:
        """Without scalars and unknowns, through which nothing can be changed."""
        if (known := self.found.get(route)) is not None:
            return known
        name, values = route[0], []
        if route[1:]:
            values = [part for value in self._at(route[:-1], body) for part in self.parts(value, route[-1])]
        elif route not in self.found:
            self.found[route] = None
            values = list(body.own[name]) if name in body.own else [self._variable(name, body.scope)]
            values += self.find(body.effects.aliases.get(name, ()), body)
            self.reached += values if name in self.circular else ()
        else:
            self.circular.add(name)  # as in `node = node.next`, which may go on to any depth
            return []
        options = (one for value in values for one in options_of(value))
        found = self.found[route] = (
            [one for one in dict.fromkeys(options) if not isinstance(one, Const | Unknown)]
            if values
            else values
        )
        return found

    def _variable(self, name: str, scope: Scope) -> AbstractValue:
        (scope.owner(name) or scope.module).watch(self.holder, name)
        return scope.find(name) or scope.unbound(name, self.interpreter)

    def parts(self, value: AbstractValue, step: Any) -> Iterator[AbstractValue]:
        if isinstance(value, Const | Unknown | DatasetValue):
            return
        if isinstance(value, ExternalName | ExternalResult):
            yield self._external_part(value, step)
        elif step is RESULT:
            return
        elif isinstance(value, Module | Namespace) and isinstance(step, str):
            yield self._variable(step, value.scope)
        elif isinstance(value, SequenceValue):
            value.store.watch(self.holder)
            yield from value.held()
        elif (holder := holder_of(value)) and step not in ("__dict__", "__class__"):
            holder.store.watch(self.holder)
            entry = holder.store.slots.get(step)
            yield from holder.held() if step is ANY else [entry.value] if entry else []
            if isinstance(value, Instance | Class):
                yield from self._inherited(value, step)
        else:
            yield value

    def _external_part(self, value: ExternalName | ExternalResult, step: Any) -> AbstractValue:
        if isinstance(step, str):
            return value.attribute(step, self.interpreter)
        suffix = "()" if step is RESULT else "[]"
        if isinstance(value, ExternalResult):
            return ExternalPart(value, value.path + suffix)
        return ExternalName(value.name + suffix)

    def _inherited(self, value: Instance | Class, step: Any) -> Iterator[AbstractValue]:
        of = value.of if isinstance(value, Instance) else value
        found = of.lookup(step) if of and isinstance(step, str) else None
        if isinstance(found, Function) and isinstance(value, Instance) and found.binding == "property":
            self.call(found, [(0, [value])])
        elif isinstance(found, Function):
            is_bound = found.binding == "classmethod" or (found.binding == "method" and value is not of)
            yield Partial(found, [Binding(value)], {}) if is_bound else found
        elif found:
            yield found
        elif of and value is not of:
            for hook in filter(None, map(of.lookup, ("__getitem__", "__getattr__", "__iter__", "__next__"))):
                self.call(hook, [(0, [value])])

    def call_method(self, receiver: AbstractValue, method: str, given: Arguments) -> None:
        if isinstance(receiver, ExternalName | ExternalResult | Module | Instance | Class | DictValue):
            callees = (
                [] if type(receiver) is DictValue and not receiver.dotted else [*self.parts(receiver, method)]
            )
            for callee in callees:
                self.call(callee, given)
            if callees and method != "__enter__":
                return
        if receiver.changed_by(method):
            self.reached += [receiver, *(value for _, values in given for value in values)]
        else:
            self._call_back(given)

    def call(self, callee: AbstractValue, given: Arguments) -> None:
        values = [value for _, values in given for value in values]
        if isinstance(callee, Partial):
            shift = len(callee.positional)
            bound = [
                (slot, [e.value]) for slot, e in (*enumerate(callee.positional), *callee.keywords.items())
            ]
            later = [(slot + shift if isinstance(slot, int) else slot, one) for slot, one in given]
            self.call(callee.function, [*bound, *later])  # type: ignore[list-item]
        elif isinstance(callee, Function) and not callee.intercepted:
            self._enter(callee, given)
        elif isinstance(callee, Function):
            self._enter(callee, [])
            self.reached += values
        elif isinstance(callee, Instance) and callee.of and callee.of.lookup("__call__"):
            self.call_method(callee, "__call__", given)
        elif isinstance(callee, Class):
            for hook in filter(None, map(callee.lookup, ("__new__", "__init__", "__post_init__"))):
                self.call(hook, [])
            self.reached += values
        elif not self._is_harmless(callee, values, given):
            self.reached += [callee, *values]

    def _is_harmless(self, callee: AbstractValue, values: Values, given: Arguments) -> bool:
        if not isinstance(callee, ExternalName | ExternalResult):
            return False
        name, models = (
            callee.name if isinstance(callee, ExternalName) else callee.looked_up_as,
            self.interpreter.models,
        )
        if name in ("builtins.exec", "builtins.eval", "builtins.globals"):
            self.reached.append(Namespace(self.scope.module))
        if name in _COPYING:
            self.reached += [member for value in values for member in self.parts(value, ANY)]
        elif not (models.is_pure(name) or models.run_class(name)):
            return False
        self._call_back(given)
        return True

    def _call_back(self, given: Arguments) -> None:
        self.reached += [one for _, values in given for one in values if isinstance(one, Function | Partial)]

    def _enter(self, function: Function, given: Arguments) -> None:
        is_helper = function is not getattr(self.holder, "function", self.holder)
        if is_helper and not given and not isinstance(self.holder, Code):
            self.reached.append(function.bare)  # it is then skimmed once, however many callers escape
            return
        names = [parameter.arg for parameter in function.parameters]
        own: dict[str, Values] = {name: [function.defaults.get(name, self.why)] for name in names}
        for slot, values in given:
            name = names[slot] if isinstance(slot, int) and slot < len(names) else slot
            if isinstance(name, str) and name in own and not function.node.args.vararg:
                own[name] = [*own[name], *values]
            else:
                self.reached += values
        objects = frozenset(
            (n, v)
            for n, values in own.items()
            for v in values
            if holder_of(v) or v.held() or hasattr(v, "store")
        )
        if (function, objects) not in self.seen:
            self.seen.add((function, objects))
            effects, rest = function.effects, (function.node.args.vararg, function.node.args.kwarg)
            local = (effects.assigned - effects.declared - own.keys()) | {one.arg for one in rest if one}
            self.waiting.append(_Body(effects, function.scope, own | {name: [] for name in local}, function))

    def store(self, owner: AbstractValue, key: Any) -> None:
        has_hooks = isinstance(owner, Instance) and owner.intercepts(key)
        holder = None if has_hooks or not isinstance(key, str) else holder_of(owner)
        if holder:
            old = holder.store.slots.get(key) or Binding(self.why, Syntax.ASSIGNMENT, optional=True)
            self.reached.append(old.value)
            holder.store.set(key, old.holding(self.why))
            holder.store.watch(self.holder, key)
        elif isinstance(owner, Module | Namespace) and isinstance(key, str):
            self.reached.append(self._variable(key, owner.scope))
            owner.scope.set(key, self.why)
            owner.scope.watch(self.holder, key)
        else:
            self.reached.append(owner)
