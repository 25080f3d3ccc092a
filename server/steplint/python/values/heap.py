"""Mutable state that can be wound back, so that both sides of a branch start alike."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

ABSENT: Any = object()
ANY_KEY = object()
_BORN = object()

Write = tuple["HeapObject", Hashable, Any]
Changes = dict["HeapObject", dict[Hashable, Any]]


class HeapObject:
    """The slots of one scope, container or object. Write them only through `set`."""

    __slots__ = ("heap", "slots", "watchers")

    def __init__(self, heap: "Heap", slots: dict[Any, Any] | None = None) -> None:
        self.heap = heap
        self.slots: dict[Any, Any] = {} if slots is None else slots
        self.watchers: dict[Hashable, dict[Any, None]] | None = None
        heap.adopt(self)
        heap.stores.append(self)

    def set(self, key: Hashable, value: Any) -> None:
        write = (self, key, self.slots.get(key, ABSENT))
        self.heap.journal.append(write)
        if self.heap.trace is not None:
            self.heap.trace += write, (self, key, value)
        self.restore(key, value)

    def restore(self, key: Hashable, value: Any) -> None:
        if value is ABSENT:
            self.slots.pop(key, None)
        else:
            self.slots[key] = value
        if self.watchers:
            self.heap.due.update(self.watchers.get(key, ()))
            self.heap.due.update(self.watchers.get(ANY_KEY, ()))
        elif self is self.heap.escaped:
            self.heap.due[key] = None

    def watch(self, holder: object, key: Hashable = ANY_KEY) -> None:
        """Unknown code reaches this slot through `holder`, which is due again whenever the slot is set."""
        self.watchers = self.watchers or {}
        self.watchers.setdefault(key, {})[holder] = None

    def dispose(self) -> None:
        self.slots.clear()
        self.watchers = None


class Heap:
    """A journal of every write, in which a mark is a position. It also knows what has escaped."""

    __slots__ = ("due", "escaped", "implicit", "journal", "stores", "trace")

    def __init__(self) -> None:
        self.journal: list[Write] = []
        self.stores: list[HeapObject] = []
        self.trace: list[Write] | None = None  # inside `try`: all that slots have held, on any path
        self.escaped = HeapObject(self)  # its keys are the values that unknown code holds
        self.due: dict[Any, None] = {}  # those that may have something known in them again
        self.implicit: list[Any] = []  # special methods with effects, which Python may call at any time

    def adopt(self, store: HeapObject) -> None:
        """The present path has made it."""
        self.journal.append((store, _BORN, None))

    def settle(self, holder: object, why: object) -> None:
        """Notes that `holder` has escaped, and that all that it reaches is unknown now."""
        if holder not in self.escaped.slots:
            self.escaped.set(holder, why)
        self.due.pop(holder, None)

    def dispose(self) -> None:
        for held in (self.journal, self.due, self.implicit):
            held.clear()
        while self.stores:
            self.stores.pop().dispose()

    def mark(self) -> int:
        return len(self.journal)

    def changes(self, mark: int) -> Changes:
        """The present contents of every slot written since `mark`."""
        found: Changes = {}
        for store, key, _ in self.journal[mark:]:
            found.setdefault(store, {})[key] = store.slots.get(key, ABSENT)
        return found

    def undo(self, mark: int) -> None:
        for store, key, old in reversed(self.journal[mark:]):
            if key is not _BORN:
                store.restore(key, old)
        del self.journal[mark:]

    def abandon(self, mark: int) -> None:
        """Undoes a path that leads nowhere. What it made stays as it was left, to be reported."""
        self.keep_new_objects(mark)
        self.undo(mark)

    def rewind(self, mark: int) -> Changes:
        """Undoes the writes since `mark`, and returns them."""
        changes = self.changes(mark)
        self.undo(mark)
        return changes

    def merge(self, paths: Sequence[Changes], join: Callable[[list[Any]], Any]) -> None:
        """Continues from the ends of several rewound paths at once."""
        for store in dict.fromkeys(store for path in paths for store in path):
            # An object that only some paths made is as those paths left it.
            written = [path[store] for path in paths if _BORN in path.get(store, ())]
            if written:
                self.adopt(store)
            else:
                written = [path.get(store, {}) for path in paths]
            for key in dict.fromkeys(key for slots in written for key in slots if key is not _BORN):
                before = store.slots.get(key, ABSENT)
                values = [slots.get(key, before) for slots in written]
                same = len(values) == 1 or all(value is values[0] for value in values)
                store.set(key, values[0] if same else join(values))

    def history(self, mark: int) -> list[Write]:
        """Every value that was overwritten since `mark`, in the objects that are older than that."""
        new = self._made_since(mark)
        return [write for write in self.journal[mark:] if write[0] not in new]

    def keep_new_objects(self, mark: int) -> None:
        """Puts what was made since `mark` beyond undoing, as an imported module must be."""
        self.journal[mark:] = self.history(mark)

    def _made_since(self, mark: int) -> set[HeapObject]:
        return {store for store, key, _ in self.journal[mark:] if key is _BORN}


def of_older_objects(changes: Changes) -> Changes:
    """Without the objects that the changes themselves made."""
    return {store: slots for store, slots in changes.items() if _BORN not in slots}
