"""For the data that is made by the thousand at every keystroke."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    from dataclasses import field

    from typing_extensions import dataclass_transform

    @dataclass_transform(frozen_default=True, field_specifiers=(field,))
    def record(kind: type[T]) -> type[T]: ...

else:

    def record(kind: Any) -> Any:
        """Frozen only to the type checker: a frozen dataclass takes four times as long to make."""
        kind = dataclass(slots=True, unsafe_hash=True)(kind)
        parts = attrgetter(*(field.name for field in fields(kind)))
        kind.__reduce__ = lambda self: (type(self), parts(self))
        return kind
