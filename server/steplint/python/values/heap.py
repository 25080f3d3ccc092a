"""Mutable state that can be wound back, so that both sides of a branch start alike."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

ABSENT: Any = object()
_BORN = object()

Changes = dict["HeapObject", dict[Hashable, Any]]


class HeapObject:
    """The cells of one scope, container or object. Write them only through `set`."""

    __slots__ = ("heap", "slots")

    def __init__(self, heap: "Heap", cells: dict[Any, Any] | None = None) -> None:
        self.heap = heap
        self.slots: dict[Any, Any] = {} if cells is None else cells
        heap.journal.append((self, _BORN, None))
        heap.stores.append(self)

    def set(self, key: Hashable, value: Any) -> None:
        self.heap.journal.append((self, key, self.slots.get(key, ABSENT)))
        if value is ABSENT:
            self.slots.pop(key, None)
        else:
            self.slots[key] = value

    def dispose(self) -> None:
        self.slots.clear()


class Heap:
    """A journal of every write. A mark is a position in it."""

    __slots__ = ("journal", "stores")

    def __init__(self) -> None:
        self.journal: list[tuple[HeapObject, Hashable, Any]] = []
        self.stores: list[HeapObject] = []

    def dispose(self) -> None:
        self.journal.clear()
        while self.stores:
            self.stores.pop().dispose()

    def mark(self) -> int:
        return len(self.journal)

    def changes(self, mark: int) -> Changes:
        """The present contents of every cell written since `mark`."""
        found: Changes = {}
        for store, key, _ in self.journal[mark:]:
            found.setdefault(store, {})[key] = store.slots.get(key, ABSENT)
        return found

    def undo(self, mark: int) -> None:
        for store, key, old in reversed(self.journal[mark:]):
            if old is ABSENT:
                store.slots.pop(key, None)
            elif key is not _BORN:
                store.slots[key] = old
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
                self.journal.append((store, _BORN, None))
            else:
                written = [path.get(store, {}) for path in paths]
            for key in dict.fromkeys(key for cells in written for key in cells if key is not _BORN):
                before = store.slots.get(key, ABSENT)
                values = [cells.get(key, before) for cells in written]
                same = len(values) == 1 or all(value is values[0] for value in values)
                store.set(key, values[0] if same else join(values))

    def history(self, mark: int) -> list[tuple[HeapObject, Hashable, Any]]:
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
    return {store: cells for store, cells in changes.items() if _BORN not in cells}
