"""A DeepSpeed config beside a Trainer: what each "auto" becomes, and which values disagree."""

from collections.abc import Iterator
from typing import NamedTuple

from steplint.configs.loading import load_config
from steplint.frameworks.origins import Devices, FrameworkOrigin
from steplint.model.arguments import Argument, Arguments
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.paths import locate
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import Certainty, Value, derived, unknown
from steplint.trainer.releases import at_least
from steplint.trainer.values import blamed

AUTO = "auto"
WARMS_UP_AT_LEAST_ONCE = Release(5, 18, 0)

# Other frameworks have other defaults for the optimizer and for precision.
WITH_TRAINER_DEFAULTS = ("transformers", "llama-factory", "sentence-transformers")

_Expectation = tuple[str, str, Value[object]]


class Link(NamedTuple):
    """A key of the DeepSpeed config that the Trainer fills in, or compares with its own value."""

    key: str  # dotted, as in "scheduler.params.warmup_num_steps"
    entry: Argument  # in the DeepSpeed config
    expected: Value[object]  # what the Trainer has
    source: str  # the arguments that `expected` comes from, in words
    argument: Argument | None  # the first of those that the files give

    @property
    def auto(self) -> bool:
        return self.entry.value.value == AUTO

    @property
    def disagrees(self) -> bool:
        """The Trainer then raises when training starts; `expected` says how certainly."""
        known = self.entry.value.known and self.expected.certainty < Certainty.AT_MOST
        return known and not self.auto and self.entry.value.value not in (None, self.expected.value)


def config(declaration: Declaration, files: Files) -> Arguments:
    """The run's DeepSpeed config: a file, a dict, or what accelerate makes one from."""
    holder, name = declaration.arguments, "deepspeed"
    if not holder.get(name).value and declaration.launch:
        launcher, name = declaration.launch.launcher_options, "deepspeed_config_file"
        section = launcher.section("deepspeed_config")
        holder = launcher if name in launcher else section
        if name not in holder:
            kept = ("gradient_accumulation_steps", "gradient_clipping")
            return Arguments({key: section.given[key] for key in kept if key in section})
    if name not in holder:
        return Arguments()
    path = holder.get(name).value
    if not isinstance(path, str):
        return holder.section(name)
    return load_config(locate(path, declaration.directory, files), files, "json").nested or Arguments()


def links(run: Run, files: Files) -> list[Link]:
    found = config(run.declaration, files)
    if not found.given:
        return []
    return [
        Link(key, entry, expected, source, next(filter(None, map(run.argument, source.split())), None))
        for key, source, expected in (*_sizes(run, found), *_schedule(run), *_optimizer(run))
        if (entry := _entry(found, key))
    ]


def _entry(section: Arguments, key: str) -> Argument | None:
    *parents, name = key.split(".")
    for parent in parents:
        section = section.section(parent)
    return section.given.get(name)


def _sizes(run: Run, found: Arguments) -> Iterator[_Expectation]:
    batch, accumulation = run.spec.per_device_batch_size, run.spec.gradient_accumulation_steps
    yield "gradient_accumulation_steps", "gradient_accumulation_steps", accumulation
    yield "train_micro_batch_size_per_gpu", "per_device_train_batch_size", batch
    processes = _processes(run, found)
    factors = (batch.value or 0, accumulation.value or 0, processes.value or 0)
    origin = FrameworkOrigin.DEEPSPEED_BATCH(*factors)
    whole = derived(factors[0] * factors[1] * factors[2], origin, batch, accumulation, processes)
    yield "train_batch_size", "per_device_train_batch_size × gradient_accumulation_steps × processes", whole


def _processes(run: Run, found: Arguments) -> Value[int]:
    """All of them, including those that share a batch."""
    arguments, launch, devices = run.declaration.arguments, run.declaration.launch, run.facts.devices
    shared = launch and launch.workers.per_replica and launch.workers.per_replica.value != 1
    if shared or any(
        "parallel" in name and arguments.get(name).value not in (None, 1) for name in arguments.given
    ):
        return unknown(Devices.SHARED())
    tensor = found.section("tensor_parallel").integer("autotp_size", 1)
    return derived((devices.value or 1) * (tensor.value or 1), devices.origin, devices, tensor)


def _schedule(run: Run) -> Iterator[_Expectation]:
    warmup, release = run.plan.warmup_steps, run.spec.transformers
    if warmup.value == 0:
        least = int(at_least(release, WARMS_UP_AT_LEAST_ONCE))
        warmup = derived(least, FrameworkOrigin.DEEPSPEED_WARMUP(), warmup, release)
    yield "scheduler.params.warmup_num_steps", "warmup_steps or warmup_ratio", warmup
    yield "scheduler.params.total_num_steps", "max_steps or num_train_epochs", run.plan.total_steps
    yield "scheduler.params.warmup_max_lr", "learning_rate", _number(run, "learning_rate", 5e-5)


def _optimizer(run: Run) -> Iterator[_Expectation]:
    yield "gradient_clipping", "max_grad_norm", _number(run, "max_grad_norm", 1.0)
    yield "optimizer.params.lr", "learning_rate", _number(run, "learning_rate", 5e-5)
    yield "optimizer.params.eps", "adam_epsilon", _number(run, "adam_epsilon", 1e-8)
    yield "optimizer.params.weight_decay", "weight_decay", _number(run, "weight_decay", 0.0)
    betas = _number(run, "adam_beta1", 0.9), _number(run, "adam_beta2", 0.999)
    both = derived([beta.value for beta in betas], betas[0].origin, *betas)
    yield "optimizer.params.betas", "adam_beta1 and adam_beta2", both
    for precision in ("fp16", "bf16"):
        yield f"{precision}.enabled", precision, _precision(run, precision)


def _has_usual_defaults(run: Run) -> bool:
    """A script that is out of sight may have defaults of its own."""
    in_sight = run.declaration.class_name is not None or run.framework != "transformers"
    return run.framework in WITH_TRAINER_DEFAULTS and in_sight


def _number(run: Run, name: str, default: float) -> Value[float]:
    arguments = run.declaration.arguments
    if name in arguments or _has_usual_defaults(run):
        value = arguments.number(name, default)
        return value if value.value is not None else blamed(FrameworkOrigin.NOT_SET(name), value)
    return unknown(FrameworkOrigin.UNKNOWN_DEFAULT(name))


def _precision(run: Run, name: str) -> Value[bool]:
    arguments = run.declaration.arguments
    if arguments.get("half_precision_backend").value == "apex":
        return unknown(FrameworkOrigin.APEX())
    flags = arguments.flag(name, False), arguments.flag(f"{name}_full_eval", False)
    if on := next((flag for flag in flags if flag.value), None):
        return on
    if run.framework != "axolotl" and (name in arguments or _has_usual_defaults(run)):
        return derived(False, flags[0].origin, *flags, span=flags[0].span)
    return unknown(FrameworkOrigin.UNKNOWN_DEFAULT(name))
