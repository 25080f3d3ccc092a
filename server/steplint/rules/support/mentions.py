"""Where code that was not followed may read an argument by its name. It goes by the text, and errs to yes."""

import os
import re
from collections.abc import Collection, Iterator

from steplint.model.arguments import Argument
from steplint.model.declaration import Role
from steplint.project.readers import nearby_code
from steplint.rules.support.context import RuleContext
from steplint.rules.support.edits import source_of
from steplint.text.source import Document, Language, Source
from steplint.text.span import Span

_ANY_READ = r"""(?:\.|(?:\[|get\(|pop\(|attr\(.*, ?)["'])(?P<name>{})\b"""
_ATTRIBUTE = r"""(?<![\w.])(?:getattr\()?(?P<holder>[\w.]+)(?:\.|, *["'](?=\w+["'] *[,)]))(?P<name>{})\b"""
_NO_TRAINER = r"\w*(args|cfg|config|opts?|processor)"


def may_be_read(context: RuleContext, argument: Argument, renamed: Collection[Span]) -> bool:
    """Anywhere but at the places that are `renamed` with it."""
    declaration, key = context.declaration, argument.key
    site = next((site for site in declaration.sites if site.role is Role.SCRIPT), None)
    if site is None:
        return context.in_own_layout
    trainer = declaration.trainer
    call = trainer.span if trainer and context.is_trainer_keyword(argument) else site.extent
    documents = [context.files.read(path) for path in sorted({site.anchor.path, *declaration.modules})]
    if key and Language.of(key.path) in (Language.YAML, Language.JSON, Language.TOML):
        name = os.path.basename(key.path)
        documents += [code for code in nearby_code(key.path, context.files) if name in code.source().text]
    sources = [source for each in documents if isinstance(each, Document) for source in each.sources]
    sources = [source for source in sources if argument.name in source.text]
    if key and call.covers(key):  # only the object that the call makes has it
        places = [place for each in sources for place in _on_object(context, argument, call, each)]
    else:
        reading = re.compile(_ANY_READ.format(argument.name))
        places = [each.span(*found.span("name")) for each in sources for found in reading.finditer(each.text)]
    return any(place not in renamed for place in places)


def _on_object(context: RuleContext, argument: Argument, call: Span, source: Source) -> Iterator[Span]:
    """On the variable that the call is assigned to, or on a parameter, which may be given anything."""
    home, trainer = source_of(call, context.files), context.declaration.trainer
    target = re.match(r"\s*([\w.]+)\s*[:=]", home.line(call.line)) if home else None
    value = home.slice(argument.text) if home and argument.text and call.covers(argument.text) else ""
    parameters = re.findall(r"\w+", " ".join(re.findall(r"(?s)\bdef \w+\((.*?)\)[^()\n]*:", source.text)))
    for found in re.finditer(_ATTRIBUTE.format(argument.name), source.text):
        holder = found["holder"]
        if trainer and call == trainer.span:
            is_like = holder.endswith("trainer") or (
                holder in parameters and not re.fullmatch(_NO_TRAINER, holder)
            )
        else:
            is_like = holder.endswith(".args") or holder in set(parameters) - {"self"}
        read = f"{holder}.{argument.name}"
        is_other = read in value or re.search(rf"{re.escape(read)} *(:[^=\n]*)?=[^=]", source.text)
        if (target and holder == target[1]) or (is_like and not is_other):
            yield source.span(*found.span("name"))
