"""Engines with a loop of their own: recognised, so that the Trainer's arithmetic is not applied to them."""

from collections.abc import Collection
from dataclasses import replace

from steplint.frameworks.framework import Framework, without_steps
from steplint.frameworks.origins import FrameworkOrigin
from steplint.frameworks.recognition import BATCH
from steplint.frameworks.vocabulary import Vocabulary
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.plan import Plan
from steplint.model.resume import Resume
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import Value, derived, unknown
from steplint.model.workload import Workload

GLOBAL_BATCH = "global_batch_size"


class GlobalBatchEngine(Framework):
    """An engine that is given the batch of a whole step, and derives the accumulation from it."""

    title = ""
    default_batch: int | None = None
    keys = {BATCH: "micro_batch_size"}  # noqa: RUF012

    def known_names(self, declaration: Declaration) -> Collection[str]:
        return ()

    def resume(self, declaration: Declaration, files: Files) -> Resume | None:
        return None

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        return plain._replace(unmodelled=self._own_loop())

    def vocabulary(self, run: Run) -> Vocabulary:
        return Vocabulary({}, None)

    def arguments(self, declaration: Declaration) -> Arguments:
        return Arguments(hidden=self._own_loop())

    def plan(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> tuple[RunSpec, Plan]:
        spec, plan = super().plan(declaration, facts, dataset)
        micro, devices = declaration.arguments.integer("micro_batch_size", 1), facts.devices
        width = (micro.value or 0) * (devices.value or 0)
        whole = declaration.arguments.integer(GLOBAL_BATCH, self.default_batch)
        if whole.known and whole.value is None:
            whole = derived(width, FrameworkOrigin.ONE_MICRO_BATCH(), micro, devices)
        accumulation = unknown(FrameworkOrigin.UNEVEN_MICRO_BATCHES(), whole.span)
        if whole.value and width > 0 and whole.value % width == 0:
            accumulation = derived(
                whole.value // width, FrameworkOrigin.MICRO_BATCHES(), whole, micro, devices
            )
        return spec, replace(
            without_steps(plan, self._own_loop()),
            per_device_batch_size=micro,
            gradient_accumulation_steps=accumulation,
            effective_batch_size=whole,
        )

    def _own_loop(self) -> Value[int]:
        return unknown(FrameworkOrigin.OWN_LOOP(self.title))
