"""The project's own functions: binding their parameters, and following a call."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeGuard

from steplint.model.interruption import give_way
from steplint.model.value import Opaque, Value, exact
from steplint.python.analysis.effects import Effects, effects_of, is_generator, names_called_by, returned_keys
from steplint.python.interpreter.external import External
from steplint.python.interpreter.scopes import Frame, Scope
from steplint.python.values.base import NONE, WRITTEN, Known, Thing, Unknown, forget, join
from steplint.python.values.calls import Call, Entry
from steplint.python.values.heap import Store
from steplint.python.values.mappings import Dictionary, holder_of
from steplint.python.values.sequences import Items
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.classes import Class
    from steplint.python.interpreter.state import World

DEEPEST_CALL = 24
DEEPEST_RECURSION = 6
STEPS_OF_A_SKIM = 2


class Function(Thing):
    __slots__ = (
        "binding",
        "cache",
        "called",
        "defaults",
        "intercepted",
        "lent",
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
        defaults: dict[str, Thing],
    ) -> None:
        self.node = node
        self.name: str = getattr(node, "name", "lambda")
        self.scope = frame.scope
        self.unit = frame.unit
        self.defaults = defaults
        self.owner: Class | None = None
        self.binding = "method"  # or staticmethod, classmethod or property
        self.called = False
        self.cache: Store | None = None  # of its results, by its arguments, under `functools.cache`
        self.intercepted: Unknown | None = None  # a decorator may supply its parameters
        self.lent: Unknown | None = None  # code out of sight may call it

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

    def value(self) -> Value[Any]:
        facts: dict[str, Value[object]] = {"parameters": exact([p.arg for p in self.parameters], WRITTEN)}
        if (keys := returned_keys(self.node, self.unit)) is not None:
            facts["returns"] = exact(keys, WRITTEN)
        return exact(Opaque(self.name, facts), WRITTEN)

    def attribute(self, name: str, world: World) -> Thing:
        return Known(self.name) if name == "__name__" else super().attribute(name, world)

    def method(self, name: str, call: Call) -> Thing:
        """A decorator that was passed over made it, as Modal's makes `train.remote`."""
        if name in ("remote", "local", "spawn"):
            return self.call(call)
        self.lend(call.span)
        return call.out_of_sight(f"{self.name}.{name}()")

    def call(self, call: Call) -> Thing:
        if self.cache is None:
            return self._call(call)
        key = (*call.keywords, *(one.constant if _is_hashable(one) else one for one in call.things()))
        earlier: Entry | None = self.cache.cells.get(key)
        if earlier and not earlier.optional:
            return earlier.thing
        result = join([self._call(call), *([earlier.thing] if earlier else [])], call.span)
        self.cache.set(key, Entry(result))
        return result

    def _call(self, call: Call) -> Thing:
        world = call.world
        too_deep = len(world.stack) >= DEEPEST_CALL or world.stack.count(self.node) >= DEEPEST_RECURSION
        if too_deep or world.exhausted:
            limit = "nested calls" if too_deep else "effort"
            return self._skim(call, f"{self.name}() is not followed, as it is past the limit on {limit}")
        if self.node in world.stack and (subject := _if_unknown(call.find(int(bool(self.owner))))):
            return self._skim(call, subject.why, subject.span)  # walking unknown data would never end
        if is_generator(self.node, self.unit):
            return self._skim(call, f"{self.name}() is a generator, which steplint does not follow")
        if world.is_aside or self.leads_to_run(world):
            return self._follow(call)
        return world.aside(lambda: self._follow(call))

    def leads_to_run(self, world: World) -> bool:
        from steplint.python.analysis.reachability import leads_to_run

        return leads_to_run([self.node], self.unit, self.scope, world)

    def _skim(self, call: Call, reason: str, span: Span | None = None) -> Thing:
        call.world.steps += STEPS_OF_A_SKIM
        why = Unknown(reason, span or call.span)
        forget([self, *self._changed_arguments(call)], why)
        return why

    def _follow(self, call: Call) -> Thing:
        world = call.world
        give_way()
        self.called = True
        frame = Frame(world, Scope(world, self.scope), self.unit)
        self._bind(call, frame.scope)
        if self.owner and call.positional:
            frame.method = (self.owner, call.positional[0].thing)
        world.stack.append(self.node)
        try:
            goes_on = world.run_block(self.body, frame)
        finally:
            world.stack.pop()
        return self._result(frame, goes_on, call)

    def _result(self, frame: Frame, goes_on: bool, call: Call) -> Thing:
        heap = frame.world.heap
        returns = [*frame.returns, (NONE, None)] if goes_on else frame.returns
        if not returns:
            return call.unknown(f"{self.name}() raises an error")
        if len(returns) == 1 and returns[0][1] is None:
            return returns[0][0]
        last = heap.rewind(frame.mark)
        frame.world.merge([last if changes is None else changes for _, changes in returns], call.span)
        return join([thing for thing, _ in returns], call.span)

    def _bind(self, call: Call, scope: Scope) -> None:
        signature, world = self.node.args, call.world
        count = len(signature.posonlyargs) + len(signature.args)
        keywords = dict(call.keywords)
        for index, parameter in enumerate(self.parameters):
            name = parameter.arg
            if index < min(count, len(call.positional)):
                scope.cells[name] = call.positional[index].thing
                continue
            entry = keywords.pop(name, None)
            if entry and not entry.optional:
                scope.cells[name] = entry.thing
                continue
            unseen = (call.spread if index < count else None) or call.hidden or self.intercepted
            default = unseen or self._default(parameter, world)
            scope.cells[name] = join([entry.thing, default], entry.key) if entry else default
        if signature.vararg:
            rest = Items(world, call.args[count:], "tuple", call.span)
            scope.cells[signature.vararg.arg] = call.spread or rest
        if signature.kwarg:
            scope.cells[signature.kwarg.arg] = Dictionary(world, keywords, call.hidden)

    def _default(self, parameter: ast.arg, world: World) -> Thing:
        default = self.defaults.get(parameter.arg)
        if default is None:
            why = f"{parameter.arg} is a parameter of {self.name}(), and no call in sight gives it"
            return Unknown(why, self.unit.span(parameter))
        if isinstance(default, Known) and default.origin is WRITTEN:
            open_to = ", which a caller could override" if world.uncalled else ""
            return default.described(f"default of {parameter.arg} in {self.name}(){open_to}")
        return default

    def lend(self, span: Span) -> None:
        forget([self], Unknown(f"{self.name}() may have changed it", span))

    def forget(self, why: Unknown) -> Iterable[Thing]:
        """It may be called at any time, with anything."""
        self.lent = Unknown(f"{self.name}() is called by code that steplint cannot follow", why.span)
        effects = self.effects
        for name in effects.declared:
            (self.scope.owner(name) or self.scope.module).set(name, why)
        own = (effects.assigned - effects.declared) | {parameter.arg for parameter in self.parameters}
        found = (self.scope.find(name) for name in self._changed_names(self.scope.find) - own)
        callees = (self.scope.find(name) for name in names_called_by(self.node, self.unit) - own)
        return [*filter(None, found), *(callee for callee in callees if isinstance(callee, Function))]

    def _changed_names(self, find: Callable[[str], Thing | None]) -> set[str]:
        effects = self.effects
        return effects.mutated | {
            name
            for callee, slot, name, part in effects.passed
            if _may_change_argument(self.scope.find(callee), slot)
            and (name in effects.assigned or not _is_scalar(find(name), part))
        }

    def _changed_arguments(self, call: Call) -> Iterator[Thing]:
        bound = {parameter.arg: call.find(n, parameter.arg) for n, parameter in enumerate(self.parameters)}
        changed, invoked = self._changed_names(bound.get), self.effects.invoked
        for name, given in bound.items():
            # An instance of the project's own class may be changed by its methods.
            if given and (name in changed or (name in invoked and getattr(given, "of", None))):
                yield given
        if {rest.arg for rest in (self.node.args.vararg, self.node.args.kwarg) if rest} & changed:
            yield from call.things()


def _if_unknown(thing: Thing | None) -> Unknown | None:
    content = getattr(thing, "text", thing)  # of a path
    return content if isinstance(content, Unknown) else None


def _is_hashable(thing: Thing) -> TypeGuard[Known]:
    return isinstance(thing, Known) and not isinstance(thing.constant, slice)


def _is_scalar(owner: Thing | None, part: str) -> bool:
    """Then passing that part on gives no way to change the whole."""
    holder = holder_of(owner)
    return holder is not None and isinstance(holder.find(part), Known)


def _may_change_argument(callee: Thing | None, slot: int | str | None) -> bool:
    if isinstance(callee, Function):
        effects = callee.effects
        handed_on = {one.name for one in effects.passed if callee.scope.find(one.callee)}
        names = [parameter.arg for parameter in callee.parameters]
        chosen = [name for position, name in enumerate(names) if slot in (position, name)]
        # What is stored in another argument can be reached through that one, and changed there.
        unclear = not chosen or callee.node.args.vararg or effects.stored.intersection(chosen)
        return not (effects.mutated | handed_on).isdisjoint(names if unclear else chosen)
    return isinstance(callee, External | Unknown) and not callee.unknown("").harmless


class Partial(Thing):
    """A function with some arguments already given: a bound method, or `functools.partial`."""

    __slots__ = ("function", "keywords", "positional")

    def __init__(self, function: Thing, positional: list[Entry], keywords: dict[str, Entry]) -> None:
        self.function = function
        self.positional = positional
        self.keywords = keywords

    def call(self, call: Call) -> Thing:
        earlier = self.keywords
        if call.hidden:
            earlier = {name: entry.holding(call.hidden) for name, entry in earlier.items()}
        return self.function.call(
            call.with_arguments([*self.positional, *call.positional], {**earlier, **call.keywords})
        )

    def truth(self) -> bool | None:
        return True

    def lend(self, span: Span) -> None:
        self.function.lend(span)

    def forget(self, why: Unknown) -> Iterable[Thing]:
        return [self.function, *(entry.thing for entry in (*self.positional, *self.keywords.values()))]
