"""Where a value came from, or why it is unknown. It is data, and is worded only where it is shown."""

from collections.abc import Iterable
from enum import Enum
from string import Formatter
from typing import Any

from steplint.model.record import record
from steplint.text.phrases import counted, listed, number, shortened


class OriginKind(Enum):
    """Each layer lists its kinds in its `origins.py`. A member's value is its wording.

    A field of the wording is one of the details, which may be an origin itself. Besides Python's own
    formats there are `{0:number}`, `{0:count step}`, `{0:list and}` and `{0:short}`.
    """

    def __call__(self, *details: object) -> "Origin":
        return Origin(self, details)


@record
class Origin:
    kind: OriginKind
    details: tuple[object, ...] = ()

    def __str__(self) -> str:
        return _WORDING.format(self.kind.value, *self.details)

    def find(self, *kinds: OriginKind) -> "Origin | None":
        """This origin or the first one within it that is of one of these kinds."""
        if self.kind in kinds:
            return self
        within = (detail.find(*kinds) for detail in self.details if isinstance(detail, Origin))
        return next(filter(None, within), None)


class _Wording(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split(" ", 1):
            case ["number"]:
                return number(value)
            case ["count", noun]:
                return counted(value, noun)
            case ["list", conjunction] if isinstance(value, Iterable):
                return listed(map(str, value), conjunction)
            case ["short"]:
                return shortened(str(value))
        return format(value, format_spec)


_WORDING = _Wording()


class Common(OriginKind):
    """The kinds that one layer gives and another asks about."""

    DEFAULT = "library default"
    WRITTEN = "set in the code"
    SUPPOSED = "supposed"
    OVERRIDABLE = "{0}; {1} could override it"


DEFAULT = Common.DEFAULT()
WRITTEN = Common.WRITTEN()
