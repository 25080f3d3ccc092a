"""Advice and fixes for an argument that has had its day."""

from collections.abc import Collection, Mapping

from steplint.model.arguments import Argument
from steplint.model.finding import Fix
from steplint.rules.support import edits
from steplint.rules.support.context import RuleContext
from steplint.rules.support.mentions import may_be_read
from steplint.text.source import Edit
from steplint.text.span import Span
from steplint.trainer.checks import SUCCESSORS, Successor

Remedy = tuple[str, tuple[Fix, ...]]


def replacement(context: RuleContext, argument: Argument, accepted: Mapping[str, object]) -> Remedy:
    """What to write instead, for a class that takes the names in `accepted`."""
    successor = SUCCESSORS.get(argument.name, Successor(None, same_meaning=False))
    aside = f": {successor.advice}" if successor.advice else ""
    if successor.name in accepted and successor.name:
        return f"Use {successor.name}{aside}.", _replacing(context, argument, successor.name, successor)
    if moved := moving(context, argument):
        return moved
    # A parser's flags may be read by the script as well.
    safe = successor.same_meaning and not successor.name and not context.declaration.reads_flags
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
    fixes = (
        (Fix(f"Move to {short} as {name}", (*added, removed), values={argument.name: None, name: value}),)
        if added and removed
        else ()
    )
    return f"Pass {name} to {short}.", fixes


def renaming(context: RuleContext, argument: Argument, name: str, *, safe: bool = False) -> tuple[Fix, ...]:
    """Nothing if the same call or file has `name` already."""
    is_taken = name in (
        context.trainer_keywords if context.is_trainer_keyword(argument) else context.arguments
    )
    return () if is_taken else _renamed(context, argument, name, safe)


def removal(context: RuleContext, *arguments: Argument, safe: bool = False) -> tuple[Fix, ...]:
    """A fix for each of them, unless the code asks the config for that key."""
    return tuple(
        Fix(f"Remove {each.name}", (edit,), safe and _needs_no_asking(context, each), {each.name: None})
        for each in arguments
        if each.key not in context.declaration.keys_read
        if (edit := edits.remove_argument(each, context.files))
    )


def _renamed(context: RuleContext, argument: Argument, name: str, safe: bool) -> tuple[Fix, ...]:
    """Also where it is overridden, and where the code reads it back."""
    declaration, is_keyword = context.declaration, context.is_trainer_keyword(argument)
    chain = [argument]
    while (earlier := chain[-1].replaces) and earlier.key:
        chain.append(earlier)
    renames = [edits.rename(each, name, context.files) for each in chain]
    if renames[0] is None or any(each.key in declaration.keys_read for each in chain):
        return ()
    reads = (declaration.trainer.reads if declaration.trainer and is_keyword else declaration.reads).get(
        argument.name, ()
    )
    changes = tuple(dict.fromkeys([*filter(None, renames), *(Edit(span, name) for span in reads)]))
    is_top = is_keyword or argument in (
        context.argument(argument.name),
        context.constructed.argument(argument.name),
    )
    kept = (
        {name: argument.value.value} if is_top and isinstance(argument.value.value, int | float | str) else {}
    )
    title = f"Rename to {name}" + ", also where the code reads it" * bool(reads)
    return (
        Fix(
            title, changes, safe and _needs_no_asking(context, argument, reads), {argument.name: None, **kept}
        ),
    )


def _needs_no_asking(context: RuleContext, argument: Argument, renamed: Collection[Span] = ()) -> bool:
    """Whether the releases are known, and no code that was not followed may read it by its old name."""
    return context.knows_releases and not may_be_read(context, argument, renamed)


def _replacing(context: RuleContext, argument: Argument, name: str, successor: Successor) -> tuple[Fix, ...]:
    if successor.when_true is not None:
        return _as_choice(context, argument, name, successor.when_true)
    if argument.name == "warmup_ratio":
        return _as_warmup_steps(context, argument)
    return renaming(context, argument, name, safe=successor.same_meaning) or removal(context, argument)


def _as_choice(context: RuleContext, argument: Argument, name: str, choice: object) -> tuple[Fix, ...]:
    """A switch became one value of another argument. Code that reads the switch cannot simply follow."""
    switch = context.arguments.flag(argument.name)
    if not switch.value:
        return removal(context, argument, safe=True) if switch.known else ()
    renamed, value = (
        renaming(context, argument, name, safe=True),
        edits.set_value(argument, choice, context.files),
    )
    if not (renamed and value and argument.literal in (None, argument.text)) or len(renamed[0].edits) > 1:
        return ()
    values = {argument.name: None, name: choice}
    return (Fix(f"Change to {name}={choice!r}", (*renamed[0].edits, value), renamed[0].safe, values),)


def _as_warmup_steps(context: RuleContext, ratio: Argument) -> tuple[Fix, ...]:
    """A positive warmup_steps used to win over the ratio, and 0 to give way to it."""
    share, steps = context.arguments.number(ratio.name).value, context.argument("warmup_steps")
    count = context.arguments.number("warmup_steps").value
    if steps and (share == 0 or (count or 0) > 0):
        return removal(context, ratio)
    if share is not None and share >= 1:
        return ()  # as warmup_steps, it would be a count
    # Code that reads either back may count on the one being a share and the other a count.
    is_read = not context.declaration.reads.keys().isdisjoint((ratio.name, "warmup_steps"))
    safe = share is not None and share >= 0 and not is_read
    if steps is None:
        return renaming(context, ratio, "warmup_steps", safe=safe)
    unused = removal(context, steps, safe=True) if count == 0 else ()
    return tuple(
        Fix(
            "Rename to warmup_steps, in place of its 0",
            new.edits + old.edits,
            new.safe and old.safe,
            new.values,
        )
        for old in unused
        for new in _renamed(context, ratio, "warmup_steps", safe=safe and steps.literal == steps.text)
    )
