"""A frozen dataclass that is quick to define and to make. Only the type checker keeps it frozen."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform

    @dataclass_transform(frozen_default=True, field_specifiers=(field,))
    def record(kind: type[T]) -> type[T]: ...

else:

    def record(kind: Any) -> Any:
        """Each method that `dataclass` writes is compiled at every start, so it writes only `__init__`."""
        kind.__doc__ = kind.__doc__ or kind.__name__  # or it works one out from the signature
        kind = dataclass(slots=True, eq=False, repr=False)(kind)
        parts = attrgetter("__class__", *(each.name for each in fields(kind)))
        kind.__eq__ = lambda self, it: parts(self) == parts(it) if type(it) is type(self) else NotImplemented
        kind.__hash__ = lambda self: hash(parts(self))
        kind.__reduce__ = lambda self: (type(self), parts(self)[1:])
        kind.__repr__ = _shown
        return kind


def _shown(self: Any) -> str:
    given = ", ".join(f"{each.name}={getattr(self, each.name)!r}" for each in fields(self))
    return f"{type(self).__name__}({given})"
