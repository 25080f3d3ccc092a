"""`steplint.plan`: the Trainer's arithmetic, for use inside a script."""

import math
from numbers import Integral, Real
from typing import Literal

from steplint.frameworks.manifests import MANIFESTS
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.facts import Facts
from steplint.model.origin import OriginKind
from steplint.model.release import Release
from steplint.model.value import Certainty, assumed, exact, unknown
from steplint.model.value import Value as Internal
from steplint.results import Plan, Value, worded
from steplint.text.phrases import closest, listed
from steplint.trainer.inputs import read_spec
from steplint.trainer.planner import plan_run
from steplint.trainer.releases import TRANSFORMERS, settle

__all__ = ["Certainty", "Plan", "Value", "plan"]

MAX_NUMBER = 10**24


class _Origin(OriginKind):
    GIVEN = "given"
    NO_SIZE = "the dataset size is not given"
    ONE_DEVICE = "one device"


_GIVEN = _Origin.GIVEN()


def plan(
    *,
    examples: int | None = None,
    per_device_batch_size: int | None = None,
    gradient_accumulation_steps: int | None = None,
    epochs: float | None = None,
    max_steps: int | None = None,
    devices: int | None = None,
    parallel: Literal["ddp", "dp"] = "ddp",
    gpu_memory: float | None = None,
    length: int | None = None,
    transformers: str | None = None,
    drop_last: bool = False,
    warmup_steps: float | None = None,
    warmup_ratio: float | None = None,
    eval_strategy: Literal["no", "steps", "epoch"] | None = None,
    eval_steps: float | None = None,
    eval_delay: float | None = None,
    eval_on_start: bool = False,
    save_strategy: Literal["no", "steps", "epoch", "best"] | None = None,
    save_steps: float | None = None,
    save_total_limit: int | None = None,
    logging_steps: float | None = None,
    **versions: str,
) -> Plan:
    """What the Trainer will do with these settings.

    A setting that is left out has the Trainer's default. Without `devices` or `transformers`, one
    device and the newest known release are assumed; without `examples`, what needs them is unknown.
    `gpu_memory`, `length` and other libraries' `versions` are accepted, and change none of these numbers.
    Raises TypeError or ValueError for a keyword, a type or a range that is wrong.

    >>> total = plan(examples=7000, per_device_batch_size=4, gradient_accumulation_steps=16,
    ...              epochs=5, devices=1, transformers="4.17").total_steps
    >>> total.value, str(total.certainty), total.origin
    (545, 'exact', '109 × 5 epochs')
    """
    settings = {
        "per_device_train_batch_size": _whole("per_device_batch_size", per_device_batch_size, 1),
        "gradient_accumulation_steps": _whole("gradient_accumulation_steps", gradient_accumulation_steps, 1),
        "num_train_epochs": _real("epochs", epochs),
        "max_steps": _whole("max_steps", max_steps, -1),
        "dataloader_drop_last": _choice("drop_last", drop_last, False, True),
        "warmup_steps": _real("warmup_steps", warmup_steps),
        "warmup_ratio": _real("warmup_ratio", warmup_ratio, most=1),
        "eval_strategy": _choice("eval_strategy", eval_strategy, "no", "steps", "epoch"),
        "eval_steps": _real("eval_steps", eval_steps),
        "eval_delay": _real("eval_delay", eval_delay),
        "eval_on_start": _choice("eval_on_start", eval_on_start, False, True),
        "save_strategy": _choice("save_strategy", save_strategy, "no", "steps", "epoch", "best"),
        "save_steps": _real("save_steps", save_steps),
        "save_total_limit": _whole("save_total_limit", save_total_limit, 0),
        "logging_steps": _real("logging_steps", logging_steps),
    }
    given = {
        name: Argument(name, exact(value, _GIVEN), Syntax.KEYWORD)
        for name, value in settings.items()
        if value is not None
    }
    for library, version in versions.items():
        _release(library, version)
    _choice("parallel", parallel, "ddp", "dp")
    _real("gpu_memory", gpu_memory)
    _whole("length", length, 1)
    size, count = _whole("examples", examples, 1), _whole("devices", devices, 1)
    facts = Facts(
        examples=exact(size, _GIVEN) if size else unknown(_Origin.NO_SIZE()),
        devices=exact(count, _GIVEN) if count else assumed(1, "devices", _Origin.ONE_DEVICE()),
        parallel=parallel,
        versions={"transformers": settle(TRANSFORMERS, _release("transformers", transformers))},
    )
    return worded(plan_run(read_spec(Arguments(given), facts)))


def _real(name: str, value: object, least: int = 0, most: int = MAX_NUMBER) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = int(value) if isinstance(value, Integral) else float(value)
    if not least <= number <= most:  # also true of NaN
        raise ValueError(
            f"{name} must be {f'at most {most:g}' if number > most else f'at least {least}'}, not {number}"
        )
    return number


def _whole(name: str, value: object, least: int) -> int | None:
    number = _real(name, value, least)
    if number is not None and number != math.floor(number):
        raise ValueError(f"{name} must be a whole number, not {number}")
    return None if number is None else int(number)


def _choice(name: str, value: object, *choices: object) -> object:
    if value is not None and value not in choices:
        raise ValueError(f"{name} must be {listed(map(repr, choices), 'or')}, not {value!r}")
    return value


def _release(library: str, version: object) -> Internal[Release] | None:
    if library.replace("_", "-") not in MANIFESTS.libraries:
        names = [*(plan.__kwdefaults__ or ()), *MANIFESTS.libraries]
        meant = next((name for name in names if library.endswith(name)), None) or closest(library, names, 0.6)
        hint = f"; did you mean {meant!r}?" if meant else ""
        raise TypeError(f"plan() got an unexpected keyword argument {library!r}{hint}")
    if version is None:
        return None
    if not isinstance(version, str):
        raise TypeError(f"{library} must be a string such as '4.50', since the number 4.50 is 4.5")
    if not (release := Release.parse(version)):
        raise ValueError(f"{library} must be a release such as '4.51' or '4.51.3', not {version!r}")
    return exact(release, _GIVEN)
