"""A run that goes on from a checkpoint."""

from steplint.model.arguments import Argument
from steplint.model.record import record
from steplint.model.value import Value


@record
class SavedState:
    """What a checkpoint's `trainer_state.json` says. Older releases leave some of it out."""

    step: int
    total: int | None = None  # as the run that saved it planned
    epoch: float | None = None
    batch: int | None = None  # of one process, so over all of its GPUs under DataParallel
    save_steps: int | None = None
    eval_steps: int | None = None
    logging_steps: int | None = None


@record
class Resume:
    state: Value[SavedState]  # unknown where the checkpoint cannot be found or read
    argument: Argument | None = None  # what asks for it; None when a framework resumes by itself
    path: str = ""  # of the checkpoint, or of the folder in which there is none; empty when not known
    names: frozenset[str] | None = None  # the checkpoint's files; None when there is no checkpoint
    processes: int | None = None  # that saved it
