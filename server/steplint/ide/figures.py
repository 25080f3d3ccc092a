"""Numbers that show how certain they are: 545, ~545, ≤545, ≈11 GiB and ?."""

from collections.abc import Iterable

from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import Certainty, Value, derived
from steplint.text.phrases import counted, listed, number, size

USUAL_DEVICES = (1, 2, 4, 8)

_MARKS = {Certainty.ASSUMED: "~", Certainty.AT_MOST: "≤", Certainty.ESTIMATE: "≈"}
_MEANINGS = {"~": "rests on an assumption", "≤": "is an upper bound", "≈": "is an estimate"}


def mark(value: Value[object]) -> str:
    return _MARKS.get(value.certainty, "")


def legend(values: Iterable[Value[object]], quote: str = "") -> str:
    """Explains the marks that these values have."""
    marks = set(map(mark, values))
    shown = [f"{quote}{sign}{quote} {meaning}" for sign, meaning in _MEANINGS.items() if sign in marks]
    return f"{listed(shown)}." if shown else ""


def release_figure(release: Value[Release]) -> str:
    return f"{mark(release)}{release.value or '?'}"


def figure(value: Value[float], noun: str = "") -> str:
    if value.value is None:
        return "?" + counted(2, noun)[1:] if noun else "?"
    if value.certainty is Certainty.ESTIMATE:  # only bytes are
        return mark(value) + size(value.value) if value.value else "none"
    return mark(value) + (counted(value.value, noun) if noun else number(value.value))


def percentage(part: float, whole: float) -> str:
    share = 100 * part / whole
    return f"{share:,.0f}%" if share >= 9.95 else f"{float(f'{share:.2g}'):g}%"


def devices_in_doubt(run: Run) -> bool:
    """Whether figures for one device would mislead: there are probably more."""
    devices = run.facts.devices
    return not devices.known or (run.facts.several_devices_likely and "devices" in devices.assumes)


def needs_devices(run: Run, value: Value[object]) -> bool:
    return "devices" in value.assumes and devices_in_doubt(run)


def is_answer(run: Run, value: Value[object]) -> bool:
    return value.value is not None and not needs_devices(run, value)


def answer(run: Run, value: Value[float]) -> str:
    return figure(value) if is_answer(run, value) else "?"


def per_device_share(run: Run) -> Value[int] | None:
    """What each device adds to the effective batch, unless that depends on how many there are."""
    size, accumulation = run.plan.per_device_batch_size, run.plan.gradient_accumulation_steps
    if size.value is None or accumulation.value is None or needs_devices(run, accumulation):
        return None
    return derived(size.value * accumulation.value, size.origin, size, accumulation)


def is_default(run: Run, name: str, value: Value[object]) -> bool:
    """Whether nobody wrote this argument down."""
    return value.known and run.argument(name) is None and value.span is None


def is_capped(run: Run) -> bool:
    """Whether the user's `max_steps` decides the total."""
    limit = run.plan.max_steps.value
    return (limit or 0) > 0 or limit == run.plan.total_steps.value == 0  # some releases take 0 as set


def resumes(run: Run) -> bool:
    """Whether it is known to go on from a checkpoint."""
    return run.spec.resumed is not None and run.spec.resumed.known


def batch_unit(run: Run) -> str:
    """What a batch is made of."""
    if run.plan.prompts_per_step:
        return "completion"
    return "packed sequence" if run.plan.tokens_per_step else "example"
