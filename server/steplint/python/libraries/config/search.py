"""Optuna and Ray Tune, whose trials choose values. The choices that are in sight are the candidates."""

from steplint.python.libraries.huggingface.search import Trial, chosen_among
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour
from steplint.python.values.base import NONE, AbstractValue, Call


def _optimize(call: Call) -> AbstractValue:
    """One trial stands for all. Each may leave anything behind for the next."""
    objective = call.get(0, "func")
    result = call.out_of_sight("optimize")
    call.invoke(objective, Trial(call))
    call.out_of_sight("optimize")
    return result


def _choice(call: Call) -> AbstractValue:
    return chosen_among(next(call.values(), NONE).members(), call.unknown(LibraryOrigin.SEARCHED()))


FUNCTIONS: dict[str, Behaviour] = {
    **{f"optuna.{maker}_study().optimize": _optimize for maker in ("create", "load")},
    **dict.fromkeys(("ray.choice", "ray.grid_search"), _choice),
}
