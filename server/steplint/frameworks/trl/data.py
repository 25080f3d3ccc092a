"""The rows that TRL's scripts load, and those that its trainers keep."""

from dataclasses import replace

from steplint.datasets import operations
from steplint.frameworks import rows
from steplint.frameworks.trl.origins import TrlOrigin
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.release import Release
from steplint.model.value import Value, derived, unknown
from steplint.trainer.checks import Era
from steplint.trainer.releases import at_least
from steplint.trainer.values import resting_on

FORMATS_BATCHES = Era(until=(0, 15))
MAY_FORMAT_BATCHES = Era(until=(0, 21))
UNPAIRS_FOR_KTO = Release(0, 11, 0)

# From which release each trainer drops rows, and which.
DROPS = {
    "Reward": (Release(0, 12, 0), "pairs longer than max_length"),
    "SFT": (Release(1, 9, 0), "rows that max_length leaves without labels"),
    "DPO": (Release(1, 9, 0), "rows whose prompt reaches max_length"),
    "KTO": (Release(1, 9, 0), "rows whose prompt reaches max_length"),
    "ORPO": (Release(1, 17, 0), "pairs that max_length leaves without labels"),
    "CPO": (Release(1, 17, 0), "pairs that max_length leaves without labels"),
}
MASKING_COLUMNS = frozenset({"prompt", "labels", "completion_mask", "assistant_masks"})


def recipe_dataset(declaration: Declaration, files: Files) -> Dataset | None:
    """What a recipe or a command names. None where code in sight decides."""
    arguments = declaration.arguments
    if declaration.trainer or declaration.dataset:
        return None
    if arguments.get("datasets").value:
        return _mixture(declaration, files)
    if "dataset_name" not in arguments:
        return None
    keys = {"path": "dataset_name", "name": "dataset_config", "split": "dataset_train_split"}
    given = {key: arguments.text(name) for key, name in keys.items()}
    entry = {key: value.value for key, value in given.items()}
    dataset = rows.unless_unknown(rows.loaded(entry, declaration, files, given["path"].span), *given.values())
    return rows.streamed_if(dataset, arguments, "dataset_streaming")


def formatted_rows(dataset: Dataset, batched: Dataset, settings: Arguments, trl: Value[Release]) -> Dataset:
    """`batched` is what formatting_func makes of the data where it is given batches and not rows."""
    if FORMATS_BATCHES.has(trl.value) and settings.is_unset("dataset_text_field"):
        return replace(batched, rows=resting_on(batched.rows, trl))
    if MAY_FORMAT_BATCHES.has(trl.value):
        return operations.obscured(dataset, TrlOrigin.MAY_BATCH(), batched.rows.span)
    return replace(dataset, rows=resting_on(dataset.rows, trl))


def trained_rows(dataset: Dataset, method: str, settings: Arguments, trl: Value[Release]) -> Dataset:
    if method in ("KTO", "BCO") and at_least(trl, UNPAIRS_FOR_KTO):
        dataset = _unpaired(dataset)
    if method in DROPS and at_least(trl, DROPS[method][0]) and _may_drop(dataset, method, settings):
        return operations.filtered(dataset, TrlOrigin.FILTER(DROPS[method][1]))
    return dataset


def _mixture(declaration: Declaration, files: Files) -> Dataset:
    arguments = declaration.arguments
    listed = arguments.get("datasets")
    parts = rows.each_entry(listed, lambda entry: rows.loaded(entry, declaration, files, listed.span))
    entries = listed.value if isinstance(listed.value, list) else []
    fractions = [entry["fraction"] for entry in entries if isinstance(entry, dict) and "fraction" in entry]
    whole = operations.concatenate(parts, listed.span)
    if fractions:
        whole = replace(whole, rows=_in_proportion(parts, fractions, listed))
    size = arguments.number("test_split_size")
    if size.value is not None:
        whole = operations.train_test_split(whole, size.value, span=size.span)["train"]
    return rows.streamed_if(rows.unless_unknown(whole, size), arguments, "streaming")


def _in_proportion(parts: list[Dataset], fractions: list[float], listed: Value[object]) -> Value[int]:
    """The largest mixture with these shares that repeats no row."""
    are_shares = all(isinstance(share, int | float) and 0 <= share < 1e15 for share in fractions)
    if len(fractions) != len(parts) or not are_shares or not sum(fractions):
        return unknown(TrlOrigin.SOME_FRACTIONS(), listed.span)
    weights = [fraction / sum(fractions) for fraction in fractions]
    sizes = [part.rows for part in parts]
    total = min((size.value or 0) / weight for size, weight in zip(sizes, weights, strict=True) if weight)
    counts = [round(weight * total) for weight in weights]
    return derived(sum(counts), TrlOrigin.FRACTIONS(tuple(counts)), *sizes, span=listed.span)


def _unpaired(dataset: Dataset) -> Dataset:
    doubled = operations.resized(dataset, TrlOrigin.UNPAIRED(), lambda count: 2 * count)
    if dataset.columns is not None:
        return doubled if {"chosen", "rejected"} <= dataset.columns else dataset
    if not dataset.rows.known:
        return dataset
    either = unknown(TrlOrigin.MAY_BE_PAIRS(), dataset.rows.span)
    return replace(dataset, rows=replace(either, candidates=(dataset.rows, doubled.rows)))


def _may_drop(dataset: Dataset, method: str, settings: Arguments) -> bool:
    limit = settings.get("max_length", 1024)
    if limit.known and limit.value is None:
        return False
    if method != "SFT":
        return True
    if settings.section("dataset_kwargs").flag("skip_prepare_dataset").value:
        return False
    # Plain text has a label for every token, so nothing of it is dropped.
    if settings.flag("assistant_only_loss", False).value is not False:
        return True
    if dataset.columns is None:
        return "dataset_text_field" not in settings and "formatting_func" not in settings
    return not MASKING_COLUMNS.isdisjoint(dataset.columns)
