"""Branches that cannot be decided, and loops. A path is a function that says whether it goes on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from steplint.model.value import Certainty, Value
from steplint.python.interpreter.scopes import Frame, Loop, Scope
from steplint.python.interpreter.state import World
from steplint.python.values.base import Known, Thing, Unknown, join, lift, options_of
from steplint.python.values.calls import Entry
from steplint.python.values.heap import ABSENT, Changes, of_older_objects
from steplint.python.values.mappings import HIDDEN
from steplint.python.values.sequences import ZERO, Items, ListStore, Range
from steplint.text.span import Span

Path = Callable[[], bool]

MOST_TURNS = 600  # of nested loops together, taken one by one
MOST_COUNTED_TURNS = 16  # of a range or a `while`, which seldom hold settings when they are longer
MOST_PASSES = 6  # to find all that a loop changes


def fork(frame: Frame, paths: Iterable[Path], span: Span) -> bool:
    """Follows each path from the same start, and goes on from all that go on."""
    heap, ends = frame.world.heap, []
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
    frame.world.merge(ends, span)
    return bool(ends)


def suppose(frame: Frame, path: Callable[[Frame], object]) -> None:
    """Follows code that this run does not reach, for the runs that are written there."""
    world = frame.world
    mark, imports = world.heap.mark(), dict(world.imports)
    world.supposing += 1
    try:
        path(frame.inner(frame.scope))
    finally:
        world.supposing -= 1
        world.heap.abandon(mark)
        world.imports = imports


def listed_members(iterable: Thing, world: World) -> Sequence[Thing] | None:
    """The members, if they are in sight and worth taking one by one."""
    long_range = isinstance(iterable, Range) and len(iterable.numbers) > MOST_COUNTED_TURNS
    return None if long_range or world.exhausted else iterable.members()


def for_each(frame: Frame, iterable: Thing, turn: Callable[[Thing], bool], span: Span, after: Path) -> bool:
    """`after` is the loop's `else`."""
    world = frame.world
    members = listed_members(iterable, world)
    possible = iterable.possible_members() if members is None and not world.exhausted else None
    with _looping(frame) as loop:
        if members is not None and len(members) * world.unrolled <= MOST_TURNS:
            finished = _unroll(frame, loop, members, turn, span)
        elif possible is not None and len(possible) * world.unrolled <= MOST_TURNS:
            optional = [unsure for _, unsure in possible]
            finished = _unroll(frame, loop, [member for member, _ in possible], turn, span, optional)
        else:
            count = iterable.length(world)
            member = iterable.any_member(world)
            finished = _repeat(frame, loop, lambda: turn(member), count, span)
    return _leave(frame, loop, finished, after, span)


def while_true(frame: Frame, test: Callable[[], bool | None], turn: Path, span: Span, after: Path) -> bool:
    world, finished = frame.world, True
    with _looping(frame) as loop:
        for _ in range(MOST_COUNTED_TURNS):
            if (truth := test()) is not True or loop.breaks or world.exhausted:
                break
            if not (finished := _turn(frame, loop, turn, span)):
                break
        else:
            truth = None
        if finished and truth is not False:
            count = Unknown("it depends on how long a `while` loop runs", span).value()
            _repeat(frame, loop, lambda: test() is not False and turn(), count, span)
    return _leave(frame, loop, finished, after, span)


@contextmanager
def _looping(frame: Frame) -> Iterator[Loop]:
    outer, frame.loop = frame.loop, Loop(frame.world.heap.mark())
    frame.forks += 1
    yield frame.loop
    frame.forks -= 1
    frame.loop = outer


def _leave(frame: Frame, loop: Loop, finished: bool, after: Path, span: Span) -> bool:
    frame.forks += 1
    finished = finished and after()
    frame.forks -= 1
    if loop.breaks:
        ends = [frame.world.heap.rewind(loop.mark)]
        frame.world.merge([*loop.breaks, *ends[:finished]], span)
    return finished or bool(loop.breaks)


def _unroll(
    frame: Frame,
    loop: Loop,
    members: Sequence[Thing],
    turn: Callable[[Thing], bool],
    span: Span,
    optional: Sequence[bool] = (),
) -> bool:
    """`optional` says of each member whether its turn may be left out."""
    world = frame.world
    outer, world.unrolled = world.unrolled, world.unrolled * max(len(members), 1)
    try:
        for index, member in enumerate(members):
            if world.exhausted:
                rest = Items(world, members[index:], span=span)
                count = (
                    rest.unknown("the turns depend on a condition").value()
                    if optional
                    else rest.length(world)
                )
                return _repeat(frame, loop, partial(turn, rest.any_member(world)), count, span)
            path: Path = partial(turn, member)
            if optional and optional[index]:
                path = partial(fork, frame, [path, lambda: True], span)
            if not _turn(frame, loop, path, span):
                return False
        return True
    finally:
        world.unrolled = outer


def _turn(frame: Frame, loop: Loop, turn: Path, span: Span) -> bool:
    heap = frame.world.heap
    frame.world.steps += 1
    loop.turn_mark, loop.continues = heap.mark(), []
    goes_on = turn()
    if loop.continues:
        ends = [heap.rewind(loop.turn_mark)]
        frame.world.merge([*loop.continues, *ends[:goes_on]], span)
    return goes_on or bool(loop.continues)


def _repeat(frame: Frame, loop: Loop, turn: Path, count: Value[int], span: Span) -> bool:
    """Takes one turn that stands for all, after making unknown whatever a turn changes."""
    world, heap = frame.world, frame.world.heap
    why = Unknown("it changes in a loop that steplint cannot follow to its end", span, harmless=True)
    lists: dict[ListStore, dict[str, Thing]] = {}  # those that it changes, as they were before it
    records, returns, breaks = len(world.records), len(frame.returns), len(loop.breaks)
    for passes in range(1, MOST_PASSES + 1):
        del world.records[records:], frame.returns[returns:], loop.breaks[breaks:]
        mark = heap.mark()
        goes_on = _turn(frame, loop, turn, span)
        changes = heap.rewind(mark)
        end = changes if goes_on else {}
        if not _widen(of_older_objects(end), lists, why):
            break
        if passes == MOST_PASSES or world.exhausted:
            # This turn read values that later ones do not have, so nothing that it gave can be kept.
            end = _as_unknown(end, why)
            loop.breaks[breaks:] = [_as_unknown(path, why) for path in loop.breaks[breaks:]]
            frame.returns[returns:] = [
                (why, _as_unknown(path or {}, why)) for _, path in frame.returns[returns:]
            ]
            break
    world.merge([end, {}], span)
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
        store: {key: old.holding(why) if isinstance(old, Entry) else why for key, old in cells.items()}
        for store, cells in of_older_objects(changes).items()
    }


def _widen(changes: Changes, lists: dict[ListStore, dict[str, Thing]], why: Unknown) -> bool:
    """Whether anything had to be made unknown that the next turn could read."""
    widened = False
    for store, cells in changes.items():
        if isinstance(store, ListStore) and "added" in cells and store not in lists:
            lists[store] = dict(store.cells)
            store.set("added", ZERO)
            widened = True
        for key, new in cells.items():
            old = store.cells.get(key, ABSENT)
            counter = key == "added" and isinstance(store, ListStore)
            if counter or old is new or (old is ABSENT and isinstance(store, Scope)):
                continue
            if (wider := _wider(old, new, why)) is not old:
                store.set(key, why if key is HIDDEN else wider)
                widened = True
    return widened


def _wider(old: Any, new: Any, why: Unknown) -> Any:
    """`old` itself if it already allows for `new`."""
    if isinstance(old, Entry) or isinstance(new, Entry):
        if old is ABSENT:
            return new._replace(thing=why, optional=True)
        thing = old.thing if new is ABSENT else _wider(old.thing, new.thing, why)
        optional = old.optional or new is ABSENT or new.optional
        return (
            old
            if thing is old.thing and optional == old.optional
            else old._replace(thing=thing, optional=optional)
        )
    if old is ABSENT:
        return why
    if new is ABSENT or old is new or old.joined(new):
        return old
    if any(isinstance(option, Unknown) for option in options_of(old)):
        return old
    # Objects stay among the options, so that a write through the name still reaches them.
    objects = [thing for thing in (*options_of(old), *options_of(new)) if not isinstance(thing, Known)]
    return join([why, *objects], why.span)


def _times(each: Thing, count: Value[int], why: Unknown) -> Thing:
    """How many items all turns add, when each adds `each`."""
    options = [option for option in options_of(each) if isinstance(option, Known)]
    if len(options) < len(options_of(each)):
        return each.unknown(why.why)
    if count.value is None:
        return lift(count)
    most = max(options, key=lambda option: option.constant)
    certainty = max(
        count.certainty, most.certainty, Certainty.AT_MOST if len(options) > 1 else Certainty.EXACT
    )
    origin = count.origin if len(options) == 1 else f"{count.origin}, less those that a condition leaves out"
    return Known(
        most.constant * count.value, origin, count.span, None, certainty, count.assumes | most.assumes
    )
