"""The project's own functions: binding their parameters, and following a call."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeGuard

from steplint.model.origin import WRITTEN, Common
from steplint.model.value import Opaque, Value, exact
from steplint.python.analysis.effects import Effects, effects_of, is_generator, returned_keys
from steplint.python.interpreter.scopes import Frame, Namespace, Scope
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Union,
    Unknown,
    each_of,
    escape,
    invalidate,
    join,
    merge,
    run_unknown_code,
)
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import Iterator, SequenceValue, deferred
from steplint.python.values.state import Interpreter

MAX_CALL_DEPTH = 24
MAX_RECURSION_DEPTH = 6


class Function(AbstractValue):
    def __init__(
        self,
        node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda,
        frame: Frame,
        defaults: dict[str, AbstractValue],
    ) -> None:
        self.node = node
        self.name: str = getattr(node, "name", "lambda")
        self.interpreter, self.scope, self.unit = frame.interpreter, frame.scope, frame.unit
        self.class_name = frame.class_name
        self.defaults = defaults
        self.owner: Any = None  # the class that it is written in
        self.binding = "method"  # or staticmethod, classmethod, property or cached_property
        self.setter: AbstractValue | None = None  # of a property
        self.called = False
        self.cache: HeapObject | None = None  # of its results, by its arguments, under `functools.cache`
        self.intercepted: Unknown | None = None  # an unknown decorator wraps it
        self.escaped: Unknown | None = None  # unknown code may call it
        self.bare = Partial(self, [], {})  # stands for its calls with scalars, in code that is skimmed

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

    @property
    def has_plain_effects(self) -> bool:
        """Whether it visibly changes something outside itself, or calls one of the project's functions."""
        effects = self.effects
        callees = (self.scope.find(route[0]) for call in effects.calls for route in call.receivers)
        changes = effects.declared or effects.mutated - effects.assigned
        return bool(changes) or any(isinstance(callee, Function) for callee in callees)

    def truth(self) -> bool | None:
        return True

    def to_value(self) -> Value[Any]:
        facts: dict[str, Value[object]] = {"parameters": exact([p.arg for p in self.parameters], WRITTEN)}
        if (keys := returned_keys(self.node, self.unit)) is not None:
            facts["returns"] = exact(keys, WRITTEN)
        return exact(Opaque(self.name, facts), WRITTEN)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "__globals__":
            return Namespace(self.scope.module)
        return Const(self.name) if name == "__name__" else super().attribute(name, interpreter)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        if name in ("__defaults__", "__kwdefaults__", "__code__"):
            self.intercepted = Unknown(PythonOrigin.STORED(interpreter.subject), interpreter.span)
        super().set_attribute(name, entry, interpreter)

    def method(self, name: str, call: Call) -> AbstractValue:
        for key, entry in list(self.cache.slots.items()) if self.cache else ():
            self.cache.set(key, entry._replace(optional=True))  # type: ignore[union-attr]
        return super().method(name, call)

    def call(self, call: Call) -> AbstractValue:
        if why := self.intercepted:
            return self._call_wrapped(call, why)
        if isinstance(self.node, ast.AsyncFunctionDef):
            return deferred(call, lambda: self._call(call), [self])
        if self.cache is None:
            return self._call(call)
        key = (*call.keywords, *(one.constant if _is_hashable(one) else one for one in call.values()))
        earlier: Binding | None = self.cache.slots.get(key)
        if earlier and not earlier.optional:
            return earlier.value
        # An argument that is not a constant may equal an earlier one.
        exact_key = _is_plain(key)
        alike = [e.value for k, e in self.cache.slots.items() if k == key or not (exact_key and _is_plain(k))]
        ways: list[Callable[[], AbstractValue]] = [lambda: self._call(call), lambda: join(alike, call.span)]
        result = each_of(call.interpreter, ways[: 1 + bool(alike)], lambda way: way(), call.span)
        self.cache.set(key, Binding(result))
        return result

    def _call_wrapped(self, call: Call, why: Unknown) -> AbstractValue:
        """The wrapper may call it or not, with any arguments."""
        run_unknown_code([*call.values(), self], why, call.interpreter)
        inner = call.with_arguments(call.positional[: bool(self.owner)], {})
        inner.hidden = why
        each_of(call.interpreter, [inner, None], lambda made: self._call(made) if made else None, call.span)
        return why

    def _call(self, call: Call) -> AbstractValue:
        interpreter = call.interpreter
        too_deep = (
            len(interpreter.stack) >= MAX_CALL_DEPTH
            or interpreter.stack.count(self.node) >= MAX_RECURSION_DEPTH
        )
        if too_deep or interpreter.budget.exhausted:
            return self._skim(call, call.unknown(PythonOrigin.NOT_FOLLOWED(self.name)))
        if self.node in interpreter.stack and (subject := _if_unknown(call.find(int(bool(self.owner))))):
            return self._skim(call, subject)  # walking unknown data would never end
        if is_generator(self.node, self.unit):
            return self._generate(call)
        if interpreter.budget.is_aside or self.leads_to_run(interpreter):
            return self._follow(call)
        return interpreter.budget.aside(lambda: self._follow(call))

    def leads_to_run(self, interpreter: Interpreter) -> bool:
        return interpreter.walkers.leads_to_run([self.node], self.unit, self.scope, interpreter)

    def _skim(self, call: Call, why: Unknown) -> AbstractValue:
        run_unknown_code([Partial(self, call.positional, call.keywords)], why, call.interpreter)
        return why

    def _generate(self, call: Call) -> AbstractValue:
        """A trial counts what a generator yields if it is used up at once. The members stay unknown."""
        interpreter, why = call.interpreter, call.unknown(PythonOrigin.GENERATOR(self.name))
        if getattr(self.node, "decorator_list", None) or self.leads_to_run(interpreter):
            return self._skim(call, why)
        mark, yields = interpreter.heap.mark(), SequenceValue(interpreter, ())
        interpreter.budget.aside(lambda: self._follow(call, yields))
        count = yields.length(interpreter)
        interpreter.heap.undo(mark)
        made = SequenceValue.sized(interpreter, count)
        made.store.slots["members"] = self._skim(call, why)
        return Iterator(made, interpreter, [self])

    def _follow(self, call: Call, yields: SequenceValue | None = None) -> AbstractValue:
        interpreter = call.interpreter
        interpreter.files.raise_if_cancelled()
        self.called = True
        frame = Frame(interpreter, Scope(interpreter, self.scope), self.unit)
        frame.class_name, frame.yields = self.class_name, yields
        self._bind(call, frame.scope)
        if self.owner and call.positional:
            frame.method = (self.owner, call.positional[0].value)
        interpreter.stack.append(self.node)
        try:
            goes_on = interpreter.walkers.run_block(self.body, frame)
        finally:
            interpreter.stack.pop()
        return self._result(frame, goes_on, call)

    def _result(self, frame: Frame, goes_on: bool, call: Call) -> AbstractValue:
        heap = frame.interpreter.heap
        returns = [*frame.returns, (NONE, None)] if goes_on else frame.returns
        if not returns:
            return call.unknown(PythonOrigin.CALL_RAISES(self.name))
        if len(returns) == 1 and returns[0][1] is None:
            return returns[0][0]
        last = heap.rewind(frame.mark)
        merge(frame.interpreter, [last if changes is None else changes for _, changes in returns], call.span)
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
            unseen = (call.spread if index < count else None) or call.hidden
            default = unseen or self._default(parameter, interpreter)
            scope.slots[name] = join([entry.value, default], entry.key) if entry else default
        if signature.vararg:
            rest = SequenceValue(interpreter, call.args[count:], "tuple", call.span)
            unseen = call.spread or self.intercepted
            scope.slots[signature.vararg.arg] = escape(rest.held(), unseen, interpreter) if unseen else rest
        interpreter.risks += (len(call.positional) > count and not signature.vararg) or bool(
            keywords and not signature.kwarg
        )
        if signature.kwarg:
            scope.slots[signature.kwarg.arg] = DictValue(interpreter, keywords, call.hidden)

    def _default(self, parameter: ast.arg, interpreter: Interpreter) -> AbstractValue:
        default = self.defaults.get(parameter.arg)
        if default is None:
            interpreter.risks += 1
            return Unknown(PythonOrigin.NOT_GIVEN(parameter.arg, self.name), self.unit.span(parameter))
        if isinstance(default, Const) and default.origin is WRITTEN:
            origin = PythonOrigin.PARAMETER_DEFAULT(parameter.arg, self.name)
            return default.described(
                Common.OVERRIDABLE(origin, "a caller") if interpreter.uncalled else origin
            )
        return default

    def called_back(self, call: Call) -> None:
        Partial(self, [], {}).called_back(call)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        """It may be called at any time, with anything."""
        self.escaped = Unknown(PythonOrigin.CALLED_BACK(self.name), why.span)
        return self.interpreter.walkers.skim(self, why, self.interpreter)


def _if_unknown(value: AbstractValue | None) -> Unknown | None:
    content = getattr(value, "text", value)  # of a path
    return content if isinstance(content, Unknown) else None


def _is_hashable(value: AbstractValue) -> TypeGuard[Const]:
    return isinstance(value, Const) and not isinstance(value.constant, slice)


def _is_plain(key: Any) -> bool:
    return not any(isinstance(part, AbstractValue) for part in key)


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
            call.escape(*(entry.value for entry in earlier.values()))
            earlier = {name: entry.holding(call.hidden) for name, entry in earlier.items()}
        return self.function.call(
            call.with_arguments([*self.positional, *call.positional], {**earlier, **call.keywords})
        )

    def truth(self) -> bool | None:
        return True

    def held(self) -> Sequence[AbstractValue]:
        return [self.function, *(entry.value for entry in (*self.positional, *self.keywords.values()))]

    def called_back(self, call: Call) -> None:
        """With the members of the other arguments: by name from a dict, as any parameter from a list."""
        function = self.function
        if not isinstance(function, Function):
            function.called_back(call.with_arguments([*self.positional, *call.positional], self.keywords))
            return
        function.escaped = Unknown(PythonOrigin.CALLED_BACK(function.name), call.span)
        keywords, members = dict(self.keywords), list[AbstractValue]()
        for given in (*call.values(), call.receiver):
            keywords |= given.entries if isinstance(given, DictValue) else {}
            members += given.held() if isinstance(given, SequenceValue) else ()
        each = [Binding(Union(tuple(members), None))] * len(function.parameters) if members else []
        is_bound = self.positional or each or keywords
        bound = Partial(function, [*self.positional, *each], keywords) if is_bound else function
        invalidate([bound], call.unknown(PythonOrigin.CHANGED(function.name)))

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        if not isinstance(self.function, Function):
            return self.held()
        return self.function.interpreter.walkers.skim(self, why, self.function.interpreter)
