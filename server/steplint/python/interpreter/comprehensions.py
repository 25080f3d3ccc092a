"""Comprehensions, followed as the loops that they stand for."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from steplint.model.arguments import Syntax
from steplint.python.analysis.summaries import summary
from steplint.python.interpreter.flow import for_each, fork, listed_members
from steplint.python.interpreter.scopes import Frame, Scope
from steplint.python.values.base import AbstractValue, Binding, Unknown
from steplint.python.values.mappings import DictValue, entry_for
from steplint.python.values.sequences import SequenceValue
from steplint.syntax.python.parser import Unit


class Comprehension:
    def __init__(
        self,
        node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp,
        outer: Frame,
        evaluate: Callable[[ast.expr, Frame], AbstractValue],
        assign: Callable[[ast.expr, AbstractValue, None, Frame], None],
    ) -> None:
        self.node, self.evaluate, self.assign = node, evaluate, assign
        self.source = evaluate(node.generators[0].iter, outer).iterated(outer.interpreter)
        self.span = outer.unit.span(node)
        self.outer = outer

    def _open_scope(self) -> None:
        node, outer = self.node, self.outer
        self.frame = outer.inner(Scope(outer.interpreter, outer.scope))
        if ":=" in outer.unit.lines(node):
            names = [inner.target.id for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)]
            self.frame.scope.outer_names = {
                name: outer.scope.outer_names.get(name, outer.scope) for name in names
            }

    def result(self) -> AbstractValue:
        self._open_scope()
        node, interpreter = self.node, self.frame.interpreter
        interpreter.place = (self.frame.unit, node)
        if isinstance(node, ast.DictComp):
            mapping = DictValue(interpreter)
            self._generate(0, lambda: self._set(mapping, node))
            return mapping
        one_for_one = len(node.generators) == 1 and not node.generators[0].ifs
        if (
            one_for_one
            and isinstance(node.elt, ast.Attribute)
            and (names := self.source.projected(node.elt.attr))
        ):
            return names
        unlisted = one_for_one and listed_members(self.source, interpreter) is None
        if (
            (unlisted or type(self.source) is Unknown)
            and not self.source.held()
            and _only_reads(node, self.frame.unit)
        ):
            self.source.any_member(interpreter)
            items = SequenceValue.sized(interpreter, self.source.length(interpreter))
        else:
            items = SequenceValue(interpreter, (), span=self.span)
            self._generate(0, lambda: items.append(self.evaluate(node.elt, self.frame), self.span))
        if items.members() is None and not self.source.may_raise:
            items.identity = self.source.dataset(interpreter).identity
        return items.as_set(interpreter) if isinstance(node, ast.SetComp) else items

    def _set(self, mapping: DictValue, node: ast.DictComp) -> None:
        key, value = self.evaluate(node.key, self.frame), self.evaluate(node.value, self.frame)
        mapping.set_item(key, entry_for(key, Binding(value, Syntax.DICT)), self.frame.interpreter)

    def _generate(self, index: int, produce: Callable[[], None]) -> bool:
        if index == len(self.node.generators):
            produce()
            return True
        generator = self.node.generators[index]

        def iterate(member: AbstractValue) -> bool:
            self.assign(generator.target, member, None, self.frame)
            return self._passing(generator.ifs, lambda: self._generate(index + 1, produce))

        iterable = (
            self.evaluate(generator.iter, self.frame).iterated(self.frame.interpreter)
            if index
            else self.source
        )
        return for_each(self.frame, iterable, iterate, self.span, lambda: True)

    def _passing(self, tests: list[ast.expr], then: Callable[[], bool]) -> bool:
        if not tests:
            return then()
        if (truth := self.evaluate(tests[0], self.frame).truth()) is None:
            return fork(self.frame, [lambda: self._passing(tests[1:], then), lambda: True], self.span)
        return not truth or self._passing(tests[1:], then)


@summary
def _only_reads(node: Any, _: Unit) -> bool:
    """Whether every call in it names nothing but the comprehension's own variables.

    Then there is nothing to learn from an iteration, if the members are out of sight anyway.
    """
    if len(node.generators) > 1:
        return False
    generator = node.generators[0]
    own = _names_in(generator.target)
    inner = [each for part in (node.elt, *generator.ifs) for each in ast.walk(part)]
    if any(isinstance(each, ast.NamedExpr) for each in inner) or not _names_in(node.elt) <= own:
        return False
    calls = [each for each in inner if isinstance(each, ast.Call)]
    return all(isinstance(call.func, ast.Attribute) and _names_in(call) <= own for call in calls)


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
