"""Finding the checkpoint that a run resumes."""

import os
from dataclasses import replace

from steplint.artifacts.checkpoints import checkpoints_in, output_folder, read_checkpoint
from steplint.frameworks.origins import Resumed
from steplint.model.arguments import Argument, ArgumentOrigin
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.origin import OriginKind
from steplint.model.resume import Resume, SavedState
from steplint.model.value import Certainty, exact, unknown
from steplint.text.source import Document
from steplint.trainer.values import resting_on

RESUME = "resume_from_checkpoint"
DEFAULT_OUTPUT = "trainer_output"
FINDS_THE_LAST = "get_last_checkpoint("


def requested(argument: Argument | None, declaration: Declaration, files: Files) -> Resume | None:
    """What `Trainer.train()` makes of this value."""
    if argument is None:
        return None
    asked = argument.value
    if asked.value is True:
        found = latest(declaration, files, argument)
    elif asked.value and isinstance(asked.value, str):
        found = _read(_place(asked.value, declaration, files), argument, files)
    elif not asked.known and _looks_for_one(argument, declaration, files):
        found = latest(declaration, files, argument)
        return supposing(found, Resumed.IF_FOUND) if found.names is not None else None
    elif asked.known and not asked.value:
        return None
    else:
        why = ArgumentOrigin.AT_RUN_TIME(RESUME) if asked.known else asked.origin
        return Resume(unknown(why, asked.span), argument)
    return replace(found, state=resting_on(found.state, asked))


def latest(
    declaration: Declaration, files: Files, argument: Argument | None = None, default: str = DEFAULT_OUTPUT
) -> Resume:
    """The last checkpoint in the run's output folder."""
    given = declaration.arguments.text("output_dir")
    if not given.known:
        return Resume(given.carrying(None), argument)
    folder = _place(given.value or default, declaration, files)
    if found := checkpoints_in(folder, files):
        resume = _read(found[-1], argument, files)
        return replace(resume, state=resting_on(resume.state, given))
    why = Resumed.NO_CHECKPOINT(given.value or default)
    return Resume(unknown(why, argument.span if argument else None), argument, folder)


def by_itself(
    declaration: Declaration, files: Files, argument: Argument | None = None, default: str = DEFAULT_OUTPUT
) -> Resume | None:
    """For a framework that resumes the last checkpoint if there is one."""
    found = latest(declaration, files, argument, default)
    return None if found.path and found.names is None else found


def supposing(resume: Resume, condition: OriginKind) -> Resume:
    state = resume.state
    if not state.known:
        return resume
    assumed = replace(state, certainty=Certainty.ASSUMED, origin=condition(state.origin))
    return replace(resume, state=replace(assumed, assumes=state.assumes | {RESUME}))


def _looks_for_one(argument: Argument, declaration: Declaration, files: Files) -> bool:
    """Whether the script asks transformers for its last checkpoint, and nothing in sight names another."""
    if any(each.value for each in argument.value.candidates) or declaration.arguments.get(RESUME).value:
        return False
    script = files.read(declaration.trainer.span.path) if declaration.trainer else None
    return isinstance(script, Document) and any(FINDS_THE_LAST in each.text for each in script.sources)


def _place(given: str, declaration: Declaration, files: Files) -> str:
    in_notebook = any(site.anchor.cell is not None for site in declaration.sites)
    return output_folder(given, declaration.directory, files, in_notebook=in_notebook)


def _read(path: str, argument: Argument | None, files: Files) -> Resume:
    checkpoint, name = read_checkpoint(path, files), os.path.basename(path)
    span = argument.span if argument else None
    if checkpoint is None:
        return Resume(unknown(Resumed.NO_FOLDER(name), span), argument, path)
    state = unknown(Resumed.NO_STATE(name), span)
    if (saved := checkpoint.state) and saved.global_step is not None:
        intervals = saved.save_steps, saved.eval_steps, saved.logging_steps
        numbers = SavedState(
            saved.global_step, saved.max_steps, saved.epoch, saved.train_batch_size, *intervals
        )
        state = exact(numbers, Resumed.SAVED(name), saved.span)
    return Resume(state, argument, path, checkpoint.names, checkpoint.processes)
