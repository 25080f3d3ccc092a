"""What a log records of its run, to compare with today's code."""

import math
from collections.abc import Mapping

from steplint.syntax.log import Log

MIN_EPOCH = 1e-12


def recorded_in(log: Log) -> Mapping[str, int]:
    """Its fields, with bounds on an epoch's steps. Releases count an epoch's last batches differently."""
    if not log.progress or log.progress.epoch - log.progress.error < MIN_EPOCH:
        return log.fields
    step, epoch, error = log.progress
    # A notebook's bar shows the next step beside the epoch.
    fewest, most = math.floor((step - 1) / (epoch + error)) - 1, math.ceil(step / (epoch - error)) + 1
    return {**log.fields, "fewest_per_epoch": fewest, "most_per_epoch": most}
