"""The formula for how an epoch fails to divide into full steps."""

from steplint.model.plan import Leftover, Remainder
from steplint.trainer.batches import accumulation, batch, effective_batch_size, loader
from steplint.trainer.calculation import Calculation
from steplint.trainer.steps import cadence, ending, epoch_limit, epochs, total_steps, uninterrupted_examples


def remainder(run: Calculation) -> Remainder | None:
    epoch = run(loader)
    served = epoch.batches if epoch.yielded is None else epoch.yielded
    leftover_batches = served % run(accumulation)
    if not (leftover_batches or epoch.dropped or epoch.repeated) and epoch.last_batch == run(batch):
        return None
    planned, untrained = _planned_and_untrained(run)
    leftover = _leftover(run, served) if leftover_batches else Leftover.NONE
    return Remainder(
        leftover, leftover_batches, epoch.last_batch, epoch.dropped, epoch.repeated, planned, untrained
    )


def _leftover(run: Calculation, served: int) -> Leftover:
    pace = run(cadence)
    if pace.fetched < served:
        return Leftover.SKIPPED
    if pace.runs_on:
        return Leftover.STRADDLE
    if not pace.closes:
        return Leftover.LARGER_STEP
    planned = pace.length < pace.accumulation or run.behaviour.rounds_up
    return Leftover.SMALLER_STEP if planned else Leftover.UNPLANNED_STEP


def _planned_and_untrained(run: Calculation) -> tuple[int, int]:
    steps = run(ending).steps
    if run.read(run.spec.max_steps, "max_steps") > 0:  # steps were asked for, not epochs
        size, total = run(effective_batch_size), steps if run(epoch_limit) else run(total_steps)
        return total * size, (total - steps) * size
    epoch, pace = run(loader), run(cadence)
    served = epoch.batches if epoch.yielded is None else epoch.yielded
    in_epoch = (served - 1) * run(batch) + epoch.last_batch if served else 0
    planned = round((run(epoch_limit) or run(epochs)) * (in_epoch + epoch.dropped - epoch.repeated))
    last_batches = pace.position_of(steps) // pace.fetched if pace.fetched == served else 0
    return planned, max(0, planned - run(uninterrupted_examples) + last_batches * epoch.repeated)
