"""What a framework refuses, or changes without being asked. Rules report these."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from steplint.model.arguments import Arguments
from steplint.model.origin import DEFAULT
from steplint.model.value import Value, derived

Remedy = Mapping[str, object]  # new values of arguments; None removes one


class Violation(NamedTuple):
    message: str  # plain text, with the user's numbers
    arguments: tuple[str, ...]  # by the file's own names; mark the first that is given
    basis: Value[object]  # as certain as the least certain fact that it depends on
    remedies: tuple[Remedy, ...] = ()


def violation(
    message: str, arguments: Sequence[str], *inputs: Value[object], remedies: Sequence[Remedy] = ()
) -> Violation:
    return Violation(message, tuple(arguments), derived(True, DEFAULT, *inputs), tuple(remedies))


def exclusive(
    given: Arguments, first: str, second: str, title: str, release: Value[object]
) -> Iterator[Violation]:
    values = given.get(first), given.get(second)
    if all(value.value for value in values):
        message = f"{title} refuses {first} together with {second}."
        yield violation(message, (first, second), *values, release, remedies=({first: None}, {second: None}))


def endless_stream(given: Arguments, name: str, title: str, release: Value[object]) -> Iterator[Violation]:
    stream, steps = given.get(name), given.integer("max_steps")
    if stream.value and steps.known and (steps.value or -1) < 0:
        message = f"{title} needs max_steps with {name}, because a stream has no length."
        yield violation(message, (name,), stream, steps, release)
