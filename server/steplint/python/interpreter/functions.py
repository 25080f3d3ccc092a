"""The project's own functions: binding their parameters, and following a call."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeGuard

from steplint.model.interruption import give_way
from steplint.model.origin import WRITTEN
from steplint.model.value import Opaque, Value, exact
from steplint.python.analysis.effects import Effects, effects_of, is_generator, names_called_by, returned_keys
from steplint.python.interpreter.external import ExternalName
from steplint.python.interpreter.scopes import Frame, Scope
from steplint.python.values.base import NONE, AbstractValue, Const, Unknown, invalidate, join
from steplint.python.values.calls import Binding, Call
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue, holder_of
from steplint.python.values.sequences import SequenceValue
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.classes import Class
    from steplint.python.interpreter.state import Interpreter

MAX_CALL_DEPTH = 24
MAX_RECURSION_DEPTH = 6
STEPS_OF_A_SKIM = 2


class Function(AbstractValue):
    __slots__ = (
        "binding",
        "cache",
        "called",
        "defaults",
        "escaped",
        "intercepted",
        "name",
        "node",
        "owner",
        "scope",
        "unit",
    )

    def __init__(
        self,
        node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda,
        frame: Frame,
        defaults: dict[str, AbstractValue],
    ) -> None:
        self.node = node
        self.name: str = getattr(node, "name", "lambda")
        self.scope = frame.scope
        self.unit = frame.unit
        self.defaults = defaults
        self.owner: Class | None = None
        self.binding = "method"  # or staticmethod, classmethod or property
        self.called = False
        self.cache: HeapObject | None = None  # of its results, by its arguments, under `functools.cache`
        self.intercepted: Unknown | None = None  # a decorator may supply its parameters
        self.escaped: Unknown | None = None  # code out of sight may call it

    @property
    def parameters(self) -> list[ast.arg]:
        return [*self.node.args.posonlyargs, *self.node.args.args, *self.node.args.kwonlyargs]

    @property
    def body(self) -> list[ast.stmt]:
        if isinstance(self.node, ast.Lambda):
            return [ast.copy_location(ast.Return(self.node.body), self.node.body)]
        return self.node.body

    @property
    def effects(self) -> Effects:
        return effects_of(self.node, self.unit)

    def truth(self) -> bool | None:
        return True

    def to_value(self) -> Value[Any]:
        facts: dict[str, Value[object]] = {"parameters": exact([p.arg for p in self.parameters], WRITTEN)}
        if (keys := returned_keys(self.node, self.unit)) is not None:
            facts["returns"] = exact(keys, WRITTEN)
        return exact(Opaque(self.name, facts), WRITTEN)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return Const(self.name) if name == "__name__" else super().attribute(name, interpreter)

    def method(self, name: str, call: Call) -> AbstractValue:
        """A decorator that was passed over made it, as Modal's makes `train.remote`."""
        if name in ("remote", "local", "spawn"):
            return self.call(call)
        self.escape(call.span)
        return call.out_of_sight(f"{self.name}.{name}()")

    def call(self, call: Call) -> AbstractValue:
        if self.cache is None:
            return self._call(call)
        key = (*call.keywords, *(one.constant if _is_hashable(one) else one for one in call.values()))
        earlier: Binding | None = self.cache.slots.get(key)
        if earlier and not earlier.optional:
            return earlier.value
        result = join([self._call(call), *([earlier.value] if earlier else [])], call.span)
        self.cache.set(key, Binding(result))
        return result

    def _call(self, call: Call) -> AbstractValue:
        interpreter = call.interpreter
        too_deep = (
            len(interpreter.stack) >= MAX_CALL_DEPTH
            or interpreter.stack.count(self.node) >= MAX_RECURSION_DEPTH
        )
        if too_deep or interpreter.exhausted:
            limit = "nested calls" if too_deep else "effort"
            return self._skim(call, f"{self.name}() is not followed, as it is past the limit on {limit}")
        if self.node in interpreter.stack and (subject := _if_unknown(call.find(int(bool(self.owner))))):
            return self._skim(call, subject.why, subject.span)  # walking unknown data would never end
        if is_generator(self.node, self.unit):
            return self._skim(call, f"{self.name}() is a generator, which steplint does not follow")
        if interpreter.is_aside or self.leads_to_run(interpreter):
            return self._follow(call)
        return interpreter.aside(lambda: self._follow(call))

    def leads_to_run(self, interpreter: Interpreter) -> bool:
        from steplint.python.analysis.reachability import leads_to_run

        return leads_to_run([self.node], self.unit, self.scope, interpreter)

    def _skim(self, call: Call, reason: str, span: Span | None = None) -> AbstractValue:
        call.interpreter.steps += STEPS_OF_A_SKIM
        why = Unknown(reason, span or call.span)
        invalidate([self, *self._changed_arguments(call)], why)
        return why

    def _follow(self, call: Call) -> AbstractValue:
        interpreter = call.interpreter
        give_way()
        self.called = True
        frame = Frame(interpreter, Scope(interpreter, self.scope), self.unit)
        self._bind(call, frame.scope)
        if self.owner and call.positional:
            frame.method = (self.owner, call.positional[0].value)
        interpreter.stack.append(self.node)
        try:
            goes_on = interpreter.run_block(self.body, frame)
        finally:
            interpreter.stack.pop()
        return self._result(frame, goes_on, call)

    def _result(self, frame: Frame, goes_on: bool, call: Call) -> AbstractValue:
        heap = frame.interpreter.heap
        returns = [*frame.returns, (NONE, None)] if goes_on else frame.returns
        if not returns:
            return call.unknown(f"{self.name}() raises an error")
        if len(returns) == 1 and returns[0][1] is None:
            return returns[0][0]
        last = heap.rewind(frame.mark)
        frame.interpreter.merge([last if changes is None else changes for _, changes in returns], call.span)
        return join([value for value, _ in returns], call.span)

    def _bind(self, call: Call, scope: Scope) -> None:
        signature, interpreter = self.node.args, call.interpreter
        count = len(signature.posonlyargs) + len(signature.args)
        keywords = dict(call.keywords)
        for index, parameter in enumerate(self.parameters):
            name = parameter.arg
            if index < min(count, len(call.positional)):
                scope.slots[name] = call.positional[index].value
                continue
            entry = keywords.pop(name, None)
            if entry and not entry.optional:
                scope.slots[name] = entry.value
                continue
            unseen = (call.spread if index < count else None) or call.hidden or self.intercepted
            default = unseen or self._default(parameter, interpreter)
            scope.slots[name] = join([entry.value, default], entry.key) if entry else default
        if signature.vararg:
            rest = SequenceValue(interpreter, call.args[count:], "tuple", call.span)
            scope.slots[signature.vararg.arg] = call.spread or rest
        if signature.kwarg:
            scope.slots[signature.kwarg.arg] = DictValue(interpreter, keywords, call.hidden)

    def _default(self, parameter: ast.arg, interpreter: Interpreter) -> AbstractValue:
        default = self.defaults.get(parameter.arg)
        if default is None:
            why = f"{parameter.arg} is a parameter of {self.name}(), and no call in sight gives it"
            return Unknown(why, self.unit.span(parameter))
        if isinstance(default, Const) and default.origin is WRITTEN:
            open_to = ", which a caller could override" if interpreter.uncalled else ""
            return default.described(f"default of {parameter.arg} in {self.name}(){open_to}")
        return default

    def escape(self, span: Span) -> None:
        invalidate([self], Unknown(f"{self.name}() may have changed it", span))

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        """It may be called at any time, with anything."""
        self.escaped = Unknown(f"{self.name}() is called by code that steplint cannot follow", why.span)
        effects = self.effects
        for name in effects.declared:
            (self.scope.owner(name) or self.scope.module).set(name, why)
        own = (effects.assigned - effects.declared) | {parameter.arg for parameter in self.parameters}
        found = (self.scope.find(name) for name in self._changed_names(self.scope.find) - own)
        callees = (self.scope.find(name) for name in names_called_by(self.node, self.unit) - own)
        return [*filter(None, found), *(callee for callee in callees if isinstance(callee, Function))]

    def _changed_names(self, find: Callable[[str], AbstractValue | None]) -> set[str]:
        effects = self.effects
        return effects.mutated | {
            name
            for callee, slot, name, part in effects.passed
            if _may_change_argument(self.scope.find(callee), slot)
            and (name in effects.assigned or not _is_scalar(find(name), part))
        }

    def _changed_arguments(self, call: Call) -> Iterator[AbstractValue]:
        bound = {parameter.arg: call.find(n, parameter.arg) for n, parameter in enumerate(self.parameters)}
        changed, invoked = self._changed_names(bound.get), self.effects.invoked
        for name, given in bound.items():
            # An instance of the project's own class may be changed by its methods.
            if given and (name in changed or (name in invoked and getattr(given, "of", None))):
                yield given
        if {rest.arg for rest in (self.node.args.vararg, self.node.args.kwarg) if rest} & changed:
            yield from call.values()


def _if_unknown(value: AbstractValue | None) -> Unknown | None:
    content = getattr(value, "text", value)  # of a path
    return content if isinstance(content, Unknown) else None


def _is_hashable(value: AbstractValue) -> TypeGuard[Const]:
    return isinstance(value, Const) and not isinstance(value.constant, slice)


def _is_scalar(owner: AbstractValue | None, part: str) -> bool:
    """Then passing that part on gives no way to change the whole."""
    holder = holder_of(owner)
    return holder is not None and isinstance(holder.find(part), Const)


def _may_change_argument(callee: AbstractValue | None, slot: int | str | None) -> bool:
    if isinstance(callee, Function):
        effects = callee.effects
        handed_on = {one.name for one in effects.passed if callee.scope.find(one.callee)}
        names = [parameter.arg for parameter in callee.parameters]
        chosen = [name for position, name in enumerate(names) if slot in (position, name)]
        # What is stored in another argument can be reached through that one, and changed there.
        unclear = not chosen or callee.node.args.vararg or effects.stored.intersection(chosen)
        return not (effects.mutated | handed_on).isdisjoint(names if unclear else chosen)
    return isinstance(callee, ExternalName | Unknown) and not callee.unknown("").pure


class Partial(AbstractValue):
    """A function with some arguments already given: a bound method, or `functools.partial`."""

    __slots__ = ("function", "keywords", "positional")

    def __init__(
        self, function: AbstractValue, positional: list[Binding], keywords: dict[str, Binding]
    ) -> None:
        self.function = function
        self.positional = positional
        self.keywords = keywords

    def call(self, call: Call) -> AbstractValue:
        earlier = self.keywords
        if call.hidden:
            earlier = {name: entry.holding(call.hidden) for name, entry in earlier.items()}
        return self.function.call(
            call.with_arguments([*self.positional, *call.positional], {**earlier, **call.keywords})
        )

    def truth(self) -> bool | None:
        return True

    def escape(self, span: Span) -> None:
        self.function.escape(span)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return [self.function, *(entry.value for entry in (*self.positional, *self.keywords.values()))]
