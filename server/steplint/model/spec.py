"""The inputs of the arithmetic, with every default applied."""

from steplint.model.launch import Parallel
from steplint.model.record import record
from steplint.model.release import Release
from steplint.model.resume import SavedState
from steplint.model.value import Value


@record
class Loader:
    """One epoch of a framework's own data loader, over all devices."""

    batches: int  # its length, which the Trainer plans with
    last_batch: int  # examples in its last batch; the others are full
    examples: int  # the dataset length that the Trainer sees
    dropped: int = 0
    repeated: int = 0
    yielded: int | None = None  # where iteration ends before `batches`


@record
class Interval:
    """When the Trainer evaluates, saves or logs."""

    strategy: Value[str]  # no, steps, epoch or best
    steps: Value[float]  # below 1, a share of the total


@record
class RunSpec:
    transformers: Value[Release]
    per_device_batch_size: Value[int]
    gradient_accumulation_steps: Value[int]
    devices: Value[int]
    parallel: Parallel
    examples: Value[int]
    epochs: Value[float]
    max_steps: Value[int]  # -1 when not set
    drop_last: Value[bool]
    split_batches: Value[bool]
    even_batches: Value[bool]  # whether several processes fill the last batch with repeats
    warmup_steps: Value[float]
    warmup_ratio: Value[float]  # None when not set
    evaluation: Interval
    eval_delay: Value[float]
    eval_on_start: Value[bool]
    saving: Interval
    save_total_limit: Value[int]  # None for no limit
    load_best_model_at_end: Value[bool]
    metric_for_best_model: Value[str]  # None when not set
    logging: Interval
    learning_rate: Value[float]
    scheduler: Value[str]
    scheduler_options: Value[object]
    ignores_data_skip: Value[bool]  # a resumed run starts its epoch again
    stream: bool = False
    loader: Value[Loader] | None = None  # a framework's, in place of the Trainer's
    planned_steps: Value[int] | None = None  # a total that a framework passes as `max_steps`
    evaluates_at_end: bool = False  # a framework evaluates and saves at the last step, in any release
    early_stop: str = ""  # what may end the run before its plan does, as in "EarlyStoppingCallback"
    epoch_limit: Value[int] | None = None  # a framework stops after so many epochs, whatever the plan
    reordered: Value[None] | None = (
        None  # an assumption: that a sampler in the code keeps the loader's length
    )
    resumed: Value[SavedState] | None = None  # the checkpoint that it goes on from, or may
