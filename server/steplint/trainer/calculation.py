"""Works a run out on plain numbers, noting what each result rests on.

A formula reads an input, or a trait of the release, only where that can change the result. That is
how `max_steps` needs no dataset size, and how an assumed release leaves the batch size exact.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

from steplint.model.origin import Origin
from steplint.model.release import Release
from steplint.model.spec import RunSpec
from steplint.model.value import Certainty, Value, unknown
from steplint.trainer.behaviour import ERAS, Behaviour, behaviour_of, era_of, eras_alike
from steplint.trainer.origins import Invalid

T = TypeVar("T")
Formula = Callable[["Calculation"], T]

EVERY_ERA = frozenset(ERAS)


class Gap(NamedTuple):
    """Why a formula has no result."""

    why: Value[object]
    refused: bool = False  # the library raises, so there is no run to speak of


class Caveat(Value[None]):
    """Among a result's doubts, one that its origin names: why it is only a bound, or what it assumes."""


class Result(NamedTuple):
    number: Any  # None when there is a gap
    gap: Gap | None
    doubts: tuple[Value[object], ...]  # the inputs read that are not exact
    eras: frozenset[Release]  # those that agree on every trait read, and so on this result


class _Stopped(Exception):
    """Carries a Gap out of the formulas that wait for the one that met it."""


class Calculation:
    """One run. Each formula is worked out once for all the releases that treat it alike."""

    __slots__ = ("_doubts", "_era", "_eras", "_results", "spec")

    def __init__(self, spec: RunSpec) -> None:
        self.spec = spec
        self._era = era_of(spec.transformers.value or ERAS[-1])
        self._results: dict[Formula[Any], list[Result]] = {}
        # What the formula being worked out rests on so far.
        self._doubts: tuple[Value[object], ...] = ()
        self._eras = EVERY_ERA

    @property
    def behaviour(self) -> Behaviour:
        return cast(Behaviour, _Traits(self._trait))

    def __call__(self, formula: Formula[T]) -> T:
        """The result of `formula`, for use in another."""
        number: T
        number, gap, doubts, _ = self.result(formula)
        if not self._doubts:
            self._doubts = doubts
        elif doubts is not self._doubts:
            for doubt in doubts:
                self._doubt(doubt)
        if gap:
            raise _Stopped(gap)
        return number

    def peek(self, formula: Formula[T]) -> T | None:
        """The result if there is one, without coming to depend on the inputs that it read."""
        number: T | None = self.result(formula).number
        return number

    def result(self, formula: Formula[Any]) -> Result:
        for result in self._results.get(formula, ()):
            if self._era in result.eras:
                break
        else:
            result = self._work_out(formula)
        if result.eras is not EVERY_ERA:
            self._eras &= result.eras
        return result

    def in_other_eras(self, formula: Formula[Any]) -> Iterator[Result]:
        """The results of `formula` in the releases that might treat it otherwise."""
        own = self._era
        untried = EVERY_ERA - self.result(formula).eras
        while untried:
            self._era = max(untried)
            result, self._era = self.result(formula), own
            untried -= result.eras
            yield result

    def optional(self, given: Value[T]) -> T | None:
        """An input for which None means that it is not set."""
        if given.certainty is Certainty.UNKNOWN:
            raise _Stopped(Gap(given))
        if given.certainty:
            self._doubt(given)
        return given.value

    def read(self, given: Value[T], name: str) -> T:
        value = self.optional(given)
        if value is None:
            self.refuse(Invalid.IS_NONE(name), given)
        return value

    def at_most(self, number: T, why: Origin) -> T:
        """`number`, as an upper bound on what only the run itself will tell."""
        self._doubt(Caveat(None, Certainty.AT_MOST, why))
        return number

    def assuming(self, given: Value[None]) -> None:
        self._doubt(Caveat(None, given.certainty, given.origin, given.span, given.assumes))

    def give_up(self, why: Origin, about: Value[object] | None = None) -> NoReturn:
        raise _Stopped(Gap(unknown(why, about.span if about else None)))

    def refuse(self, what: Origin, about: Value[object]) -> NoReturn:
        raise _Stopped(Gap(unknown(Invalid.REFUSED(what), about.span), refused=True))

    def _work_out(self, formula: Formula[Any]) -> Result:
        outer = self._doubts, self._eras
        self._doubts, self._eras = (), EVERY_ERA
        try:
            number, gap = formula(self), None
        except _Stopped as stopped:
            number, gap = None, stopped.args[0]
        result = Result(number, gap, self._doubts, self._eras)
        self._doubts, self._eras = outer
        self._results.setdefault(formula, []).append(result)
        return result

    def _doubt(self, given: Value[object]) -> None:
        for doubt in self._doubts:
            if doubt is given:
                return
        self._doubts += (given,)

    def _trait(self, name: str) -> object:
        self._eras &= eras_alike(self._era, name)
        return getattr(behaviour_of(self._era), name)


class _Traits:
    """Stands in for a Behaviour, so that each look at one of its traits is seen."""

    __slots__ = ("_look",)

    def __init__(self, look: Callable[[str], object]) -> None:
        self._look = look

    def __getattr__(self, name: str) -> object:
        return self._look(name)
