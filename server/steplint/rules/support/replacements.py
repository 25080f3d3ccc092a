"""Advice and fixes for an argument that has had its day."""

import re
from collections.abc import Mapping

from steplint.model.arguments import Argument
from steplint.model.declaration import Role
from steplint.model.files import Unreadable
from steplint.model.finding import Fix
from steplint.model.value import Certainty
from steplint.rules.support import edits
from steplint.rules.support.context import RuleContext
from steplint.trainer.checks import SUCCESSORS, Successor

Remedy = tuple[str, tuple[Fix, ...]]


def replacement(context: RuleContext, argument: Argument, accepted: Mapping[str, object]) -> Remedy:
    """What to write instead, for a class that takes the names in `accepted`."""
    successor = SUCCESSORS.get(argument.name, Successor(None, same_meaning=False))
    aside = f": {successor.advice}" if successor.advice else ""
    is_known = context.release.certainty is Certainty.EXACT
    if successor.name in accepted and successor.name:
        return f"Use {successor.name}{aside}.", _replacing(context, argument, successor.name, successor)
    if moved := moving(context, argument):
        return moved
    # A parser's flags may be read by the script as well.
    safe = successor.same_meaning and not successor.name and is_known and not context.declaration.reads_flags
    return f"Remove it{aside}.", removal(context, argument, safe=safe)


def moving(context: RuleContext, argument: Argument) -> Remedy | None:
    """For a Trainer's keyword that is an argument of its config."""
    successor = SUCCESSORS.get(argument.name)
    name = successor.name if successor and successor.name in context.parameters else argument.name
    class_name = context.declaration.class_name or ""
    if context.trainer_keywords.given.get(argument.name) is not argument or not name:
        return None
    if name not in context.parameters:
        trainer = context.declaration.trainer
        class_name = trainer.class_name.replace("Trainer", "Config") if trainer else ""
        config = context.parameters_of(class_name) or {}
        name = successor.name if successor and successor.name in config else argument.name
        return (
            (f"Pass {name} to {class_name.rpartition('.')[2]}, and that as args.", ())
            if name in config
            else None
        )
    short, value = class_name.rpartition(".")[2], argument.value.value
    is_literal = argument.literal == argument.text and isinstance(value, bool | int | float | str)
    added = edits.changes(context.run, {name: value}, context.files) if is_literal else ()
    removed = edits.remove_argument(argument, context.files)
    fixes = (Fix(f"Move to {short} as {name}", (*added, removed)),) if added and removed else ()
    return f"Pass {name} to {short}.", fixes


def renaming(context: RuleContext, argument: Argument, name: str, *, safe: bool = False) -> tuple[Fix, ...]:
    """Nothing if the same call or file has `name` already."""
    is_keyword = context.trainer_keywords.given.get(argument.name) is argument
    edit = edits.rename(argument, name, context.files)
    if edit is None or name in (context.trainer_keywords if is_keyword else context.arguments):
        return ()
    return (Fix(f"Rename to {name}", (edit,), safe and not _is_looked_up(context, argument)),)


def removal(context: RuleContext, *arguments: Argument, safe: bool = False) -> tuple[Fix, ...]:
    """A fix for each of them."""
    return tuple(
        Fix(f"Remove {argument.name}", (edit,), safe and not _is_looked_up(context, argument))
        for argument in arguments
        if (edit := edits.remove_argument(argument, context.files))
    )


def _is_looked_up(context: RuleContext, argument: Argument) -> bool:
    """Whether the project's code may read it back by its old name, which a fix would break."""
    site = next((site for site in context.declaration.sites if site.role is Role.SCRIPT), None)
    if site is None or isinstance(document := context.files.read(site.anchor.path), Unreadable):
        return context.in_own_layout
    trainer, name = context.declaration.trainer, argument.name
    if trainer and argument.key and trainer.span.covers(argument.key):
        return False
    reading = rf"""\.{name}\b|(\[|get\(|pop\()["']{name}["']"""
    if argument.key and site.extent.covers(argument.key):  # only the object that the call makes has it
        line = document.source(site.anchor.cell).line(site.anchor.line)
        target = re.match(r"\s*([\w.]+)\s*[:=]", line)
        if target is None:
            return False
        reading = rf"(?<![\w.]){re.escape(target[1])}\.{name}\b"
    return any(re.search(reading, source.text) for source in document.sources)


def _replacing(context: RuleContext, argument: Argument, name: str, successor: Successor) -> tuple[Fix, ...]:
    # Unlike a new name, a new meaning of an old one would harm a run on the release before.
    is_known = context.release.certainty is Certainty.EXACT
    if successor.when_true is not None:
        switch = context.arguments.flag(argument.name)
        if not switch.value:
            return removal(context, argument, safe=is_known) if switch.known else ()
        renamed = renaming(context, argument, name, safe=is_known)
        value = edits.set_value(argument, successor.when_true, context.files)
        in_place = argument.literal in (None, argument.text)
        title = f"Change to {name}={successor.when_true!r}"
        if not (renamed and value and in_place):
            return ()
        return (Fix(title, (*renamed[0].edits, value), renamed[0].safe),)
    safe = successor.same_meaning
    if argument.name == "warmup_ratio":
        share = context.arguments.number(argument.name).value
        safe = is_known and share is not None and 0 <= share < 1
    return renaming(context, argument, name, safe=safe) or removal(context, argument)
