"""What showed a fact of an earlier run."""

from steplint.model.origin import OriginKind


class ArtifactOrigin(OriginKind):
    FILE = "an earlier run's {0}"
    SAVED_OUTPUT = "the notebook's saved output"
    HOSTED = "the notebook was saved on {0}, with {1:count GPU}"
    SHOWN = "shown by {0}"
    SIZE = "worked out from {0}"
    SIZE_RANGE = "{0:number} to {1:number}, worked out from {2}"
    ROUNDING = "a release that gives the total in {0}"
