"""Branches that cannot be decided, and loops. A path is a function that says whether it goes on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from steplint.model.value import Certainty, Value
from steplint.python.interpreter.scopes import Frame, Loop, Scope
from steplint.python.interpreter.state import Interpreter
from steplint.python.values.base import AbstractValue, Const, Unknown, join, lift, options_of
from steplint.python.values.calls import Binding
from steplint.python.values.heap import ABSENT, Changes, of_older_objects
from steplint.python.values.mappings import HIDDEN
from steplint.python.values.sequences import ZERO, ListStore, Range, SequenceValue
from steplint.text.span import Span

Path = Callable[[], bool]

MAX_TURNS = 600  # of nested loops together, taken one by one
MAX_COUNTED_TURNS = 16  # of a range or a `while`, which seldom hold settings when they are longer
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
    frame.interpreter.merge(ends, span)
    return bool(ends)


def explore_unreachable(frame: Frame, path: Callable[[Frame], object]) -> None:
    """Follows code that this run does not reach, for the runs that are written there."""
    interpreter = frame.interpreter
    mark, imports = interpreter.heap.mark(), dict(interpreter.imports)
    interpreter.supposing += 1
    try:
        path(frame.inner(frame.scope))
    finally:
        interpreter.supposing -= 1
        interpreter.heap.abandon(mark)
        interpreter.imports = imports


def listed_members(iterable: AbstractValue, interpreter: Interpreter) -> Sequence[AbstractValue] | None:
    """The members, if they are in sight and worth taking one by one."""
    long_range = isinstance(iterable, Range) and len(iterable.numbers) > MAX_COUNTED_TURNS
    return None if long_range or interpreter.exhausted else iterable.members()


def for_each(
    frame: Frame, iterable: AbstractValue, turn: Callable[[AbstractValue], bool], span: Span, after: Path
) -> bool:
    """`after` is the loop's `else`."""
    interpreter = frame.interpreter
    members = listed_members(iterable, interpreter)
    possible = iterable.possible_members() if members is None and not interpreter.exhausted else None
    with _looping(frame) as loop:
        if members is not None and len(members) * interpreter.unrolled <= MAX_TURNS:
            finished = _unroll(frame, loop, members, turn, span)
        elif possible is not None and len(possible) * interpreter.unrolled <= MAX_TURNS:
            optional = [unsure for _, unsure in possible]
            finished = _unroll(frame, loop, [member for member, _ in possible], turn, span, optional)
        else:
            count = iterable.length(interpreter)
            member = iterable.any_member(interpreter)
            finished = _repeat(frame, loop, lambda: turn(member), count, span)
    return _leave(frame, loop, finished, after, span)


def while_true(frame: Frame, test: Callable[[], bool | None], turn: Path, span: Span, after: Path) -> bool:
    interpreter, finished = frame.interpreter, True
    with _looping(frame) as loop:
        for _ in range(MAX_COUNTED_TURNS):
            if (truth := test()) is not True or loop.breaks or interpreter.exhausted:
                break
            if not (finished := _turn(frame, loop, turn, span)):
                break
        else:
            truth = None
        if finished and truth is not False:
            count = Unknown("it depends on how long a `while` loop runs", span).to_value()
            _repeat(frame, loop, lambda: test() is not False and turn(), count, span)
    return _leave(frame, loop, finished, after, span)


@contextmanager
def _looping(frame: Frame) -> Iterator[Loop]:
    outer, frame.loop = frame.loop, Loop(frame.interpreter.heap.mark())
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
        frame.interpreter.merge([*loop.breaks, *ends[:finished]], span)
    return finished or bool(loop.breaks)


def _unroll(
    frame: Frame,
    loop: Loop,
    members: Sequence[AbstractValue],
    turn: Callable[[AbstractValue], bool],
    span: Span,
    optional: Sequence[bool] = (),
) -> bool:
    """`optional` says of each member whether its turn may be left out."""
    interpreter = frame.interpreter
    outer, interpreter.unrolled = interpreter.unrolled, interpreter.unrolled * max(len(members), 1)
    try:
        for index, member in enumerate(members):
            if interpreter.exhausted:
                rest = SequenceValue(interpreter, members[index:], span=span)
                count = (
                    rest.unknown("the turns depend on a condition").to_value()
                    if optional
                    else rest.length(interpreter)
                )
                return _repeat(frame, loop, partial(turn, rest.any_member(interpreter)), count, span)
            path: Path = partial(turn, member)
            if optional and optional[index]:
                path = partial(fork, frame, [path, lambda: True], span)
            if not _turn(frame, loop, path, span):
                return False
        return True
    finally:
        interpreter.unrolled = outer


def _turn(frame: Frame, loop: Loop, turn: Path, span: Span) -> bool:
    heap = frame.interpreter.heap
    frame.interpreter.steps += 1
    loop.turn_mark, loop.continues = heap.mark(), []
    goes_on = turn()
    if loop.continues:
        ends = [heap.rewind(loop.turn_mark)]
        frame.interpreter.merge([*loop.continues, *ends[:goes_on]], span)
    return goes_on or bool(loop.continues)


def _repeat(frame: Frame, loop: Loop, turn: Path, count: Value[int], span: Span) -> bool:
    """Takes one turn that stands for all, after making unknown whatever a turn changes."""
    interpreter, heap = frame.interpreter, frame.interpreter.heap
    why = Unknown("it changes in a loop that steplint cannot follow to its end", span, pure=True)
    lists: dict[ListStore, dict[str, AbstractValue]] = {}  # those that it changes, as they were before it
    records, returns, breaks = len(interpreter.records), len(frame.returns), len(loop.breaks)
    for passes in range(1, MAX_PASSES + 1):
        del interpreter.records[records:], frame.returns[returns:], loop.breaks[breaks:]
        mark = heap.mark()
        goes_on = _turn(frame, loop, turn, span)
        changes = heap.rewind(mark)
        end = changes if goes_on else {}
        if not _widen(of_older_objects(end), lists, why):
            break
        if passes == MAX_PASSES or interpreter.exhausted:
            # This turn read values that later ones do not have, so nothing that it gave can be kept.
            end = _as_unknown(end, why)
            loop.breaks[breaks:] = [_as_unknown(path, why) for path in loop.breaks[breaks:]]
            frame.returns[returns:] = [
                (why, _as_unknown(path or {}, why)) for _, path in frame.returns[returns:]
            ]
            break
    interpreter.merge([end, {}], span)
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


def _as_unknown(changes: Changes, why: Unknown) -> Changes:
    return {
        store: {key: old.holding(why) if isinstance(old, Binding) else why for key, old in cells.items()}
        for store, cells in of_older_objects(changes).items()
    }


def _widen(changes: Changes, lists: dict[ListStore, dict[str, AbstractValue]], why: Unknown) -> bool:
    """Whether anything had to be made unknown that the next turn could read."""
    widened = False
    for store, cells in changes.items():
        if isinstance(store, ListStore) and "added" in cells and store not in lists:
            lists[store] = dict(store.slots)
            store.set("added", ZERO)
            widened = True
        for key, new in cells.items():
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
        return old
    # Objects stay among the options, so that a write through the name still reaches them.
    objects = [value for value in (*options_of(old), *options_of(new)) if not isinstance(value, Const)]
    return join([why, *objects], why.span)


def _times(each: AbstractValue, count: Value[int], why: Unknown) -> AbstractValue:
    """How many items all turns add, when each adds `each`."""
    options = [option for option in options_of(each) if isinstance(option, Const)]
    if len(options) < len(options_of(each)):
        return each.unknown(why.why)
    if count.value is None:
        return lift(count)
    most = max(options, key=lambda option: option.constant)
    certainty = max(
        count.certainty, most.certainty, Certainty.AT_MOST if len(options) > 1 else Certainty.EXACT
    )
    origin = count.origin if len(options) == 1 else f"{count.origin}, less those that a condition leaves out"
    return Const(
        most.constant * count.value, origin, count.span, None, certainty, count.assumes | most.assumes
    )
