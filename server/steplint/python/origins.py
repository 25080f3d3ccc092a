"""Where a Python value came from, or why it is unknown."""

from collections.abc import Iterator, Sequence
from functools import reduce

from steplint.model.origin import WRITTEN, Common, Origin, OriginKind

MAX_PARTS = 3  # of the origin of a computed value


class PythonOrigin(OriginKind):
    NAMED = "{0} = {1:number}"
    COMPUTED = "computed from {0}"
    BOTH = "{0}; {1}"
    CHOSEN = "{0}; chosen by {1}"
    FIELD_DEFAULT = "default of {0}.{1}"
    PARAMETER_DEFAULT = "default of {0} in {1}()"
    LENGTH = "the length of a {0} in the code"
    SLICE = "a slice of {0:count item}"
    SLICE_LIMIT = "the slice in the code"
    FILTERED = "{0}, less those that a condition leaves out"
    PRINTED = "printed in the notebook's saved output"
    BANNER = "the banner in the notebook's saved output"
    INSTALLED = "pip install"
    INSTALLED_PERHAPS = "pip install, under a condition"

    RUN_TIME = "{0:short} is only known at run time"
    RESULT = "what {0}() gives is only known at run time"
    LENGTH_OF = "the length of {0:short} is only known at run time"
    MEMBER_OF = "it is one of the members of {0:short}, which are not taken one by one"
    OBJECT = "it is computed from an object that steplint cannot read"
    OPERATOR = "an operator that a class of the project defines may have changed it"
    CONDITION = "it depends on a condition that is only decided at run time"
    OPTIONAL = "{0} is only given on some paths"
    CHANGED = "{0}() may have changed it"
    CHANGED_BY = "`{0:short}` may have changed it"
    STORED = "storing into {0:short} may have changed it"
    UNKNOWN_KEY = "{0:short} is set under a key that is only known at run time"
    STAR_IMPORT = "`import *` may have replaced it, and {0}"
    DECORATED = "the decorator {0:short} decides how {1} behaves"
    METACLASS = "the metaclass of {0} may have changed it"
    BASE_CLASS = "a base class of {0} cannot be read"
    CALLED_BACK = "{0}() is called by code that steplint cannot follow"
    NOT_GIVEN = "{0} is a parameter of {1}(), and no call in sight gives it"
    GENERATOR = "it comes from the generator {0}(), which steplint only counts"
    ITERATOR = "it depends on when an iterator is used, and how far"
    LOOP = "it changes in a loop that steplint cannot follow to its end"
    IDLE_LOOP = "it comes of code that seems to feed no run"
    PATTERN = "it is bound by a pattern that steplint does not follow"
    UNREACHED = "this code only runs if it has another value than it has here"
    FOLLOWS_UNREACHED = "it follows from a setting that must be different for this code to run"
    HALF_TYPED = "this is half typed, or is newer syntax than steplint's Python reads"
    UNDEFINED = "{0} is not defined in any code that steplint can see"
    PLACEHOLDER = "`...` stands in for it"
    DELETED = "it is deleted"
    NO_KEY = "the dict has no such key as {0:short}"
    RAISES = "working it out raises {0}"
    CALL_RAISES = "{0}() raises an error"
    FROM_BOUND = "it is computed from an upper bound ({0})"
    NOT_A_LENGTH = "its length is not a whole number"
    NO_DATASET = "no training dataset is given"
    NO_ROWS = "a dict has no rows to count"
    DATASET_DICT = "it is a dict of datasets, not one of them"
    STREAM = "{0} is a stream, and has no length"
    EXIT = "the program exits here"

    UNREADABLE = "{0} cannot be read: {1}"
    NOT_IN_PROJECT = "{0} is not a file of this project"
    NOT_IN_MODULE = "it is not defined there"
    CYCLIC_IMPORT = "the import is cyclic, so it is not defined yet"
    UNREADABLE_MODULE = "{0!s}"
    LARGE_MODULE = "it {0}"

    TOO_LARGE = "it is too large to work out"
    EFFORT = "it is past the limit on effort"
    NOT_FOLLOWED = "{0}() is not followed, as it is past the limit on effort or on nested calls"
    TOO_DEEP = "it is set by code that is nested too deeply to follow"


def computed_from(origins: Sequence[Origin]) -> Origin:
    """Names those origins that are more than a bare literal."""
    parts = _distinct(origins)
    return PythonOrigin.COMPUTED(_together(parts)) if parts else WRITTEN


def chosen(value: Origin, test: Origin) -> Origin:
    """The origin of a value that a condition chose."""
    own, *tests = value.details if value.kind is PythonOrigin.CHOSEN else (value,)
    assert isinstance(own, Origin)
    named = list(_parts([own]))
    others = [part for part in _distinct([*tests, test]) if part not in named]
    return PythonOrigin.CHOSEN(own, _together(others)) if others else own


def _distinct(origins: Sequence[object]) -> list[Origin]:
    found: list[Origin] = []
    for part in _parts(origins):
        if part not in found:
            found.append(part)
    return found


def _parts(origins: Sequence[object]) -> Iterator[Origin]:
    for origin in origins:
        if isinstance(origin, Origin) and origin is not WRITTEN:
            is_compound = origin.kind in (PythonOrigin.COMPUTED, PythonOrigin.BOTH, PythonOrigin.CHOSEN)
            yield from _parts(origin.details) if is_compound else [origin]


def _together(parts: list[Origin]) -> Origin:
    """Plain names go first when there are too many, and what a flag could override goes last."""
    if len(parts) > MAX_PARTS:
        ranked = sorted(
            parts, key=lambda p: (bool(p.find(Common.OVERRIDABLE)), p.kind is not PythonOrigin.NAMED)
        )
        parts = [part for part in parts if part in ranked[-MAX_PARTS:]]
    return reduce(PythonOrigin.BOTH, parts)
