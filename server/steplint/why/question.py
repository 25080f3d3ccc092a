"""What is known of a run that has no file: from flags, a pasted log, or the run that is open."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from steplint.frameworks.manifests import MANIFESTS
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.facts import Facts, Supplied
from steplint.model.launch import Parallel
from steplint.model.origin import DEFAULT
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import Certainty, Value, assumed, exact, unknown
from steplint.syntax.log import Log, Progress
from steplint.trainer.inputs import read_spec
from steplint.trainer.releases import settle
from steplint.why.origins import QuestionOrigin

BATCH, ACCUMULATION = "per_device_batch_size", "gradient_accumulation_steps"

# A banner's epochs, when the Trainer cannot know them: sys.maxsize, or near it.
_ENDLESS = 10**18

_TRAINER_NAMES = {
    BATCH: "per_device_train_batch_size",
    ACCUMULATION: ACCUMULATION,
    "epochs": "num_train_epochs",
    "max_steps": "max_steps",
    "drop_last": "dataloader_drop_last",
}


class Question(NamedTuple):
    """`known` goes by the contract's names for fields and libraries, and by `drop_last`."""

    known: Mapping[str, Value[Any]]
    parallel: Parallel = "ddp"
    stream: bool = False
    progress: Progress | None = None
    evaluation_bars: tuple[int, ...] = ()

    def get(self, name: str) -> Any:
        return self.known[name].value if name in self.known else None

    def is_logged(self, name: str) -> bool:
        return name in self.known and self.known[name].origin.kind is QuestionOrigin.LOGGED

    def allows(self, steps_per_epoch: int | None) -> bool:
        """Whether an epoch of that length fits the log. Its last step may be a partial one, or left out."""
        if steps_per_epoch is None or self.get("steps_per_epoch") not in (None, steps_per_epoch):
            return steps_per_epoch is None
        step, epoch, error = self.progress or (0, 0, 0)
        most = (epoch + error) * (steps_per_epoch + 1) + 1  # a notebook's bar shows the next step
        return (epoch - error) * (steps_per_epoch - 1) <= step <= most

    def facts(self) -> Facts:
        releases = {name: value for name, value in self.known.items() if isinstance(value.value, Release)}
        libraries = (MANIFESTS.libraries[name] for name in ("transformers", *releases))
        return Facts(
            examples=self.known.get("examples") or unknown(QuestionOrigin.NO_SIZE()),
            devices=self.known.get("devices") or assumed(1, "devices", QuestionOrigin.ONE_DEVICE()),
            parallel=self.parallel,
            versions={each.name: settle(each, releases.get(each.name)) for each in libraries},
        )

    def spec(self) -> RunSpec:
        given = {
            argument: Argument(argument, self.known[name], Syntax.FLAG)
            for name, argument in _TRAINER_NAMES.items()
            if name in self.known
        }
        return read_spec(Arguments(given), self.facts())

    def over(self, other: "Question") -> "Question":
        """Both together; this one wins."""
        parallel = self.parallel if "devices" in self.known else other.parallel
        known, stream = {**other.known, **self.known}, self.stream or other.stream
        bars = self.evaluation_bars + other.evaluation_bars
        return Question(known, parallel, stream, self.progress or other.progress, bars)


def from_flags(arguments: Mapping[str, Value[Any]], supplied: Supplied) -> Question:
    facts = {"examples": supplied.examples, "devices": supplied.devices, **supplied.versions}
    known = {**arguments, **{name: value for name, value in facts.items() if value}}
    return Question(known, supplied.parallel or "ddp")


def from_log(log: Log) -> Question:
    fields = {name: value for name, value in log.fields.items() if value}
    shares = fields.get(ACCUMULATION, 1) * fields.get("devices", 1)
    if BATCH not in fields and (whole := fields.get("effective_batch_size")) and whole % shares == 0:
        fields[BATCH] = whole // shares
    if BATCH not in fields and "process_batch_size" in fields:
        fields[BATCH] = fields["process_batch_size"]
    stream = fields.get("epochs", 0) >= _ENDLESS
    names = (BATCH, ACCUMULATION, "devices", *(() if stream else ("examples", "epochs", "steps_per_epoch")))
    logged = QuestionOrigin.LOGGED()
    known: dict[str, Value[Any]] = {name: exact(fields[name], logged) for name in names if name in fields}
    if log.transformers:
        known["transformers"] = exact(log.transformers, logged)
    parallel: Parallel = "dp" if "data_parallel" in fields else "ddp"
    return Question(known, parallel, stream, log.progress, log.evaluation_bars)


def from_run(run: Run) -> Question:
    """What its files settle. A default or an assumption is left open, since it may be the surprise."""
    values: dict[str, Value[Any]] = {
        **{name: getattr(run.spec, name) for name in (*_TRAINER_NAMES, "examples", "devices")},
        **run.facts.versions,
    }
    known = {
        name: value
        for name, value in values.items()
        if value.certainty is Certainty.EXACT
        and (value.origin != DEFAULT or name in (BATCH, ACCUMULATION))
        and _is_usable(name, value.value)
    }
    return Question(known, run.facts.parallel)


def _is_usable(name: str, value: object) -> bool:
    return value > 0 if isinstance(value, int | float) and name != "drop_last" else value is not None
