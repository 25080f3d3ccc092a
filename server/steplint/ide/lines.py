"""The lines of a run's derivation, as the hover and the run plan list them."""

from collections.abc import Iterator

from steplint.ide.figures import is_answer, is_capped
from steplint.model.run import Run
from steplint.model.value import Value


def lines_of(run: Run) -> Iterator[tuple[str, Value[float], bool]]:
    """Each line's label and value, and whether it is a result."""
    plan = run.plan
    yield "Batch per device", plan.per_device_batch_size, False
    yield "Accumulation", plan.gradient_accumulation_steps, False
    yield "Devices", plan.devices, False
    yield "Effective batch", plan.effective_batch_size, True
    if plan.prompts_per_step:
        yield "Prompts per step", plan.prompts_per_step, True
    if plan.tokens_per_step:
        yield "Tokens per step", plan.tokens_per_step, True
    yield "Prompts" if plan.prompts_per_step else "Examples", plan.examples, False
    if plan.examples.known:
        yield "Batches per epoch", plan.batches_per_epoch, False
        yield "Steps per epoch", plan.steps_per_epoch, False
    if not is_capped(run) and (plan.max_steps.known or run.argument("num_train_epochs")):
        yield "Epochs", plan.epochs, False
    yield "Total steps", plan.total_steps, True
    if is_answer(run, plan.steps_run) and plan.steps_run.value != plan.total_steps.value:
        yield "Steps really taken", plan.steps_run, True
    if run.spec.resumed:
        saved = run.spec.resumed
        yield "Resumes after step", saved.carrying(saved.value.step if saved.value else None), False
        yield "Steps left", plan.steps_remaining, True
    if is_capped(run) and plan.examples.known:
        yield "Epochs reached", plan.final_epoch, False
