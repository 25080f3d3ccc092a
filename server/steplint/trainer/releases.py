"""The releases of transformers that steplint knows, and reckoning with any library's release."""

from steplint.model.manifest import Library
from steplint.model.release import Release
from steplint.model.value import Certainty, Value, assumed
from steplint.trainer.origins import Doubt

TRANSFORMERS = Library("transformers", "transformers", Release(4, 17, 0), Release(5, 27, 1), {4: 57})

# From here the Trainer counts an epoch's last, smaller step when it plans the total.
ROUNDS_UP = Release(4, 52, 0)
ROUNDS_DOWN = Release(4, 51)  # the last release before that


def settle(library: Library, found: Value[Release] | None) -> Value[Release]:
    """The release to reckon with. One outside the known ones keeps its number, but is assumed."""
    if found is None or found.value is None:
        return assumed(library.newest, library.name, Doubt.NEWEST())
    if library.knows(found.value):
        return found
    is_older = found.value < library.oldest
    origin = (
        Doubt.OLDER(found.origin, library.oldest) if is_older else Doubt.NEWER(found.origin, library.newest)
    )
    return Value(found.value, Certainty.ASSUMED, origin, found.span, found.assumes | {library.name})


def at_least(release: Value[Release], first: Release) -> bool:
    return release.value is not None and release.value >= first
