"""Where measured values come from."""

from steplint.model.origin import OriginKind


class MeasureOrigin(OriginKind):
    MEASURED = "measured, in steplint.lock"
    OUTDATED = "measured before {0}; measure again"
    FILE_CHANGED = "{0:short} changed"
    COMMAND_CHANGED = "the command changed"
    OUTSIDE_CHANGED = "data outside the project changed"
    RELEASE_CHANGED = "{0} went from {1} to {2}"
    ONE_DEVICE = "measured on one device, by code that asks how many there are"
