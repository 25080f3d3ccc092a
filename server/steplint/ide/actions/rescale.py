"""Keeps a run's effective batch size on another number of devices."""

import re
from collections.abc import Iterator, Mapping, Sequence

from steplint.frameworks.deepspeed import AUTO, links
from steplint.ide.actions.facts import set_fact
from steplint.launch.edits import device_count_edits, device_setting
from steplint.model.arguments import Argument
from steplint.model.files import Files
from steplint.model.finding import Fix
from steplint.model.run import Run
from steplint.rules.proof import Prover, UnprovenError
from steplint.rules.support.edits import changes, set_value, source_of
from steplint.text.phrases import counted, listed, number
from steplint.text.source import Edit, Language
from steplint.text.span import Span

MAX_BATCH_SEARCHED = 1 << 20

BATCH, ACCUMULATION = "per_device_train_batch_size", "gradient_accumulation_steps"

_Edits = tuple[Edit, ...]


def rescale(prover: Prover, run: Run, devices: int) -> Fix:
    """Changes the accumulation, and lowers the batch per device only if it must: a larger one may not fit.

    Raises UnprovenError, which says what to change by hand.
    """
    batch, size = run.plan.effective_batch_size.value, run.plan.per_device_batch_size.value
    if not batch or not size or min(batch, size) < 0:
        raise UnprovenError("The effective batch size is not known.")
    gpus = counted(devices, "GPU")
    if devices < 1 or batch % devices:
        raise UnprovenError(f"A batch of {number(batch)} does not divide among {gpus}.")
    share = batch // devices
    size = next(each for each in range(min(size, share, MAX_BATCH_SEARCHED), 0, -1) if share % each == 0)
    wanted = {BATCH: size, ACCUMULATION: share // size}
    try:
        return prover.first(_ways(prover, run, devices, wanted), run)
    except UnprovenError as error:
        settings = listed(f"{run.keys.get(name, name)}={value}" for name, value in wanted.items())
        formula = next((name for name in wanted if _is_formula(run.argument(name))), None)
        cause = f"{run.keys.get(formula, formula)} is a formula." if formula else error
        raise UnprovenError(f"{cause} To keep {number(batch)}, launch on {gpus} with {settings}.") from None


def _ways(prover: Prover, run: Run, devices: int, wanted: Mapping[str, int]) -> Iterator[Fix]:
    batch = wanted[BATCH] * wanted[ACCUMULATION] * devices
    for count_edits in _count_edits(prover, run, devices):
        if (moved := prover.after(count_edits, run)) is None:
            continue
        # A formula, or the framework, may keep the batch by itself.
        now = {BATCH: moved.plan.per_device_batch_size, ACCUMULATION: moved.plan.gradient_accumulation_steps}
        factors = {name: it.value or 0 for name, it in now.items()}
        factors = factors if moved.plan.effective_batch_size.value == batch else dict(wanted)
        changed = {name: value for name, value in factors.items() if value != now[name].value}
        if BATCH in changed and run.argument(ACCUMULATION) is None:
            changed[ACCUMULATION] = factors[ACCUMULATION]  # a framework's default may follow the batch
        title = (
            f"Keep batch {number(batch)} on {counted(devices, 'GPU')}: "
            f"{number(factors[BATCH])} × {number(factors[ACCUMULATION])} × {devices}"
        )
        values = {run.keys.get(name, name): value for name, value in changed.items()}
        promised = {run.keys.get(name, name): value for name, value in factors.items() if run.argument(name)}
        numbers = {"devices": devices, "effective_batch_size": batch}
        for argument_edits in _argument_edits(run, values, prover.files):
            for config_edits in _config_edits(run, factors, prover.files):
                edits = tuple(dict.fromkeys((*count_edits, *argument_edits, *config_edits)))
                yield Fix(title, edits, values=promised | values, numbers=numbers)


def _count_edits(prover: Prover, run: Run, devices: int) -> list[_Edits]:
    """Only where no command is in sight does a comment stand for the count."""
    if (launch := run.declaration.launch) is None:
        return [set_fact(prover, run, "devices", str(devices)).edits]
    comment = (Edit(run.comments["devices"], str(devices)),) if "devices" in run.comments else ()
    ways = [(*edits, *comment) for edits in device_count_edits(launch, devices, prover.files)]
    if not ways:
        raise UnprovenError(f"The command's {device_setting(launch)} cannot be edited.")
    return _narrowest_first(ways, launch.span, prover.files)


def _argument_edits(run: Run, values: Mapping[str, object], files: Files) -> list[_Edits]:
    """A formula is never overwritten."""
    given = run.declaration.arguments.given
    if not values:
        return [()]
    if any(_is_formula(given.get(name)) for name in values):
        return []
    ways = dict.fromkeys(changes(run, values, files, in_place=in_place) for in_place in (False, True))
    launch = run.declaration.launch
    return _narrowest_first([way for way in ways if way], launch.span if launch else None, files)


def _is_formula(argument: Argument | None) -> bool:
    return argument is not None and argument.literal is None


def _config_edits(run: Run, factors: Mapping[str, int], files: Files) -> list[_Edits]:
    """A number in the DeepSpeed config must follow, or give way to "auto" if other runs read it too."""
    stale = [
        (link.entry, factors[link.source])
        for link in links(run, files)
        if link.source in factors and link.entry.value.value not in (AUTO, factors[link.source])
    ]
    following = tuple(filter(None, (set_value(entry, value, files) for entry, value in stale)))
    automatic = tuple(filter(None, (set_value(entry, AUTO, files) for entry, _ in stale)))
    return list(dict.fromkeys((following, automatic)))


def _narrowest_first(ways: Sequence[_Edits], command: Span | None, files: Files) -> list[_Edits]:
    return sorted(
        ways, key=lambda edits: any(_is_used_elsewhere(edit.span, command, files) for edit in edits)
    )


def _is_used_elsewhere(span: Span, command: Span | None, files: Files) -> bool:
    """Whether it is the value of a shell variable that another command reads, which need be no run."""
    source = source_of(span, files)
    if not (source and command and source.language is Language.SHELL) or command.covers(span):
        return False
    assigned = re.search(r"(\w+)=\S*$", source.line(span.line)[: span.column])
    uses = re.finditer(rf"\$\{{?{assigned[1]}\b", source.text) if assigned else ()
    places = (source.span(*use.span()) for use in uses)
    return any(
        not command.covers(place)
        and not re.match(r"\s*(#|echo\b|(export +)?\w+=\S*\s*$)", source.line(place.line))
        for place in places
    )
