"""Branches that cannot be decided, and loops. A path is a function that says whether it goes on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from steplint.model.value import Certainty, Value, unknown
from steplint.python.interpreter.scopes import Frame, Loop, Scope
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    AbstractValue,
    Binding,
    Const,
    Unknown,
    escape,
    invalidate,
    join,
    lift,
    merge,
    options_of,
    run_unknown_code,
    weakened,
)
from steplint.python.values.heap import ABSENT, Changes, of_older_objects
from steplint.python.values.mappings import HIDDEN
from steplint.python.values.sequences import ZERO, ListStore, Range, SequenceValue, in_order
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

Path = Callable[[], bool]

MAX_ITERATIONS = 600  # of nested loops together, taken one by one
MAX_COUNTED_ITERATIONS = 16  # of a range or a `while`, which seldom hold settings when they are longer
MAX_PASSES = 6  # to find all that a loop changes


def fork(frame: Frame, paths: Iterable[Path], span: Span) -> bool:
    """Follows each path from the same start, and goes on from all that go on."""
    heap, ends = frame.interpreter.heap, []
    frame.forks += 1
    for path in paths:
        mark, exits = heap.mark(), frame.exits
        if path():
            ends.append(heap.rewind(mark))
        elif frame.exits == exits:
            heap.abandon(mark)
        else:
            heap.undo(mark)
    frame.forks -= 1
    merge(frame.interpreter, ends, span)
    return bool(ends)


def explore_unreachable(frame: Frame, path: Callable[[Frame], object]) -> None:
    """Follows code that this run does not reach, for the runs that are written there."""
    interpreter = frame.interpreter
    mark, imports = interpreter.heap.mark(), dict(interpreter.observed.imports)
    interpreter.unreachable += 1
    try:
        path(frame.inner(frame.scope))
    finally:
        interpreter.unreachable -= 1
        interpreter.heap.abandon(mark)
        interpreter.observed.imports = imports


def listed_members(iterable: AbstractValue, interpreter: Interpreter) -> Sequence[AbstractValue] | None:
    """The members, if they are in sight and worth taking one by one."""
    long_range = isinstance(iterable, Range) and len(iterable.numbers) > MAX_COUNTED_ITERATIONS
    return None if long_range or interpreter.budget.exhausted else in_order(iterable)


def for_each(
    frame: Frame, iterable: AbstractValue, iteration: Callable[[AbstractValue], bool], span: Span, after: Path
) -> bool:
    """`after` is the loop's `else`."""
    interpreter = frame.interpreter
    members = listed_members(iterable, interpreter)
    possible = iterable.possible_members() if members is None and not interpreter.budget.exhausted else None
    possible = possible if members is None else [(member, False) for member in members]
    with _looping(frame) as loop:
        if possible is not None and len(possible) * interpreter.budget.unrolled <= MAX_ITERATIONS:
            finished = _unroll(frame, loop, iterable, possible, iteration, span)
        else:
            count = iterable.length(interpreter)
            member = iterable.any_member(interpreter)
            finished = _repeat(frame, loop, lambda: iteration(member), count, span)
    return _leave(frame, loop, finished, after, span)


def while_true(
    frame: Frame, test: Callable[[], bool | None], iteration: Path, span: Span, after: Path
) -> bool:
    interpreter, finished = frame.interpreter, True
    with _looping(frame) as loop:
        for _ in range(MAX_COUNTED_ITERATIONS):
            if (truth := test()) is not True or loop.breaks or interpreter.budget.exhausted:
                break
            if not (finished := _iterate(frame, loop, iteration, span)):
                break
        else:
            truth = None
        if finished and truth is not False:
            count = unknown(PythonOrigin.LOOP(), span)
            _repeat(frame, loop, lambda: test() is not False and iteration(), count, span)
    return _leave(frame, loop, finished, after, span)


@contextmanager
def _looping(frame: Frame) -> Iterator[Loop]:
    outer, frame.loop = frame.loop, Loop(frame.interpreter.heap.mark(), len(frame.finals))
    frame.forks += 1
    yield frame.loop
    frame.forks -= 1
    frame.loop = outer


def _leave(frame: Frame, loop: Loop, finished: bool, after: Path, span: Span) -> bool:
    frame.forks += 1
    finished = finished and after()
    frame.forks -= 1
    if loop.breaks:
        ends = [frame.interpreter.heap.rewind(loop.mark)]
        merge(frame.interpreter, [*loop.breaks, *ends[:finished]], span)
    return finished or bool(loop.breaks)


def _unroll(
    frame: Frame,
    loop: Loop,
    iterable: AbstractValue,
    members: Sequence[tuple[AbstractValue, bool]],
    iteration: Callable[[AbstractValue], bool],
    span: Span,
) -> bool:
    """Each member comes with whether its iteration may be left out."""
    interpreter, budget = frame.interpreter, frame.interpreter.budget
    outer, budget.unrolled = budget.unrolled, budget.unrolled * max(len(members), 1)
    contents = iterable.contents if isinstance(iterable, SequenceValue) else iterable
    try:
        for index in range(len(members) + 1):
            disturbed = isinstance(iterable, SequenceValue) and not iterable.still_gives(index, contents)
            if disturbed or (budget.exhausted and index < len(members)):
                is_counted = not disturbed and not any(optional for _, optional in members)
                count = (
                    Const(len(members) - index).to_value()
                    if is_counted
                    else unknown(PythonOrigin.LOOP(), span)
                )
                why = escape(
                    [*iterable.held(), *(one for one, _ in members)],
                    Unknown(PythonOrigin.LOOP(), span),
                    interpreter,
                )
                return _repeat(frame, loop, partial(iteration, why), count, span)
            for member, optional in members[index : index + 1]:
                path: Path = partial(iteration, member)
                if not _iterate(
                    frame, loop, partial(fork, frame, [path, lambda: True], span) if optional else path, span
                ):
                    return False
        return True
    finally:
        budget.unrolled = outer


def _iterate(frame: Frame, loop: Loop, iteration: Path, span: Span) -> bool:
    heap = frame.interpreter.heap
    frame.interpreter.budget.steps += 1
    loop.iteration_mark, loop.continues = heap.mark(), []
    goes_on = iteration()
    if loop.continues:
        ends = [heap.rewind(loop.iteration_mark)]
        merge(frame.interpreter, [*loop.continues, *ends[:goes_on]], span)
    return goes_on or bool(loop.continues)


def _repeat(frame: Frame, loop: Loop, iteration: Path, count: Value[int], span: Span) -> bool:
    """Takes one iteration that stands for all, after making unknown whatever an iteration changes."""
    interpreter, heap = frame.interpreter, frame.interpreter.heap
    why = Unknown(PythonOrigin.LOOP(), span)
    lists: dict[ListStore, dict[str, AbstractValue]] = {}  # those that it changes, as they were before it
    records, returns, breaks = len(interpreter.observed.records), len(frame.returns), len(loop.breaks)
    for passes in range(1, MAX_PASSES + 1):
        del interpreter.observed.records[records:], frame.returns[returns:], loop.breaks[breaks:]
        mark = heap.mark()
        goes_on = _iterate(frame, loop, iteration, span)
        if heap.due:  # the next iteration may run unknown code
            run_unknown_code((), why, interpreter)
        changes = heap.rewind(mark)
        end = changes if goes_on else {}
        if not _widen(of_older_objects(end), lists, why):
            break
        if passes == MAX_PASSES or interpreter.budget.exhausted:
            # This iteration read values that later ones do not have, so nothing that it gave can be kept.
            end = _as_unknown(end, why, interpreter)
            loop.breaks[breaks:] = [_as_unknown(path, why, interpreter) for path in loop.breaks[breaks:]]
            frame.returns[returns:] = [
                (why, _as_unknown(path or {}, why, interpreter)) for _, path in frame.returns[returns:]
            ]
            break
    merge(interpreter, [end, {}], span)
    if len(loop.breaks) > breaks or len(frame.returns) > returns:
        count = Value(count.value, max(count.certainty, Certainty.AT_MOST), count.origin, count.span)
    for store, before in lists.items():
        if (added := end.get(store, {}).get("added")) and len(loop.breaks) == breaks:
            store.set("length", before["length"])
            store.set("added", before["added"])
            store.grow(_times(added, count, why), span)
        elif added:
            store.set("added", why)
    return True


def _as_unknown(changes: Changes, why: Unknown, interpreter: Interpreter) -> Changes:
    return {
        store: {
            key: weakened(store.slots.get(key, ABSENT), new, why, interpreter) for key, new in slots.items()
        }
        for store, slots in of_older_objects(changes).items()
    }


def _widen(changes: Changes, lists: dict[ListStore, dict[str, AbstractValue]], why: Unknown) -> bool:
    """Whether anything had to be made unknown that the next iteration could read."""
    widened = False
    for store, slots in changes.items():
        if store is store.heap.escaped:
            continue
        if isinstance(store, ListStore) and "added" in slots and store not in lists:
            lists[store] = dict(store.slots)
            store.set("added", ZERO)
            widened = True
        for key, new in slots.items():
            old = store.slots.get(key, ABSENT)
            counter = key == "added" and isinstance(store, ListStore)
            if counter or old is new or (old is ABSENT and isinstance(store, Scope)):
                continue
            if (wider := _wider(old, new, why)) is not old:
                store.set(key, why if key is HIDDEN else wider)
                widened = True
    return widened


def _wider(old: Any, new: Any, why: Unknown) -> Any:
    """`old` itself if it already allows for `new`."""
    if isinstance(old, Binding) or isinstance(new, Binding):
        if old is ABSENT:
            return new._replace(value=why, optional=True)
        value = old.value if new is ABSENT else _wider(old.value, new.value, why)
        optional = old.optional or new is ABSENT or new.optional
        return (
            old
            if value is old.value and optional == old.optional
            else old._replace(value=value, optional=optional)
        )
    if old is ABSENT:
        return why
    if new is ABSENT or old is new or old.joined(new):
        return old
    if any(isinstance(option, Unknown) for option in options_of(old)):
        invalidate([one for one in options_of(new) if one not in options_of(old)], why)  # `old` may be them
        return old
    # Objects stay among the options, so that a write through the name still reaches them.
    objects = [value for value in (*options_of(old), *options_of(new)) if not isinstance(value, Const)]
    return join([why, *objects], why.span)


def _times(each: AbstractValue, count: Value[int], why: Unknown) -> AbstractValue:
    """How many items all iterations add, when each adds `each`."""
    options = [option for option in options_of(each) if isinstance(option, Const)]
    if len(options) < len(options_of(each)):
        return each.unknown(why.why)
    if count.value is None:
        return lift(count)
    most = max(options, key=lambda option: option.constant)
    certainty = max(
        count.certainty, most.certainty, Certainty.AT_MOST if len(options) > 1 else Certainty.EXACT
    )
    origin = count.origin if len(options) == 1 else PythonOrigin.FILTERED(count.origin)
    return Const(
        most.constant * count.value, origin, count.span, None, certainty, count.assumes | most.assumes
    )
