"""Models, as far as what they were loaded with decides the devices that they train on."""

from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.support import Behaviour
from steplint.python.values.base import AbstractValue, Call


def wrapped(call: Call) -> AbstractValue:
    """It stays on the devices that it was loaded onto."""
    model = call.get(0, "model")
    return model if isinstance(model, ExternalResult) else ExternalResult("transformers.AutoModel", call)


_SAME_MODEL = ("to", "cuda", "half", "bfloat16", "float", "train", "eval", "merge_and_unload")
_CHANGES = (
    "gradient_checkpointing_enable",
    "gradient_checkpointing_disable",
    "resize_token_embeddings",
    "add_adapter",
)
_WRAPPERS = ("get_peft_model", "prepare_model_for_kbit_training", "prepare_model_for_int8_training")

FUNCTIONS: dict[str, Behaviour] = {
    **{f"<model>.{name}": lambda call: call.receiver for name in _SAME_MODEL},
    **{f"<model>.{name}": lambda call: call.pure() for name in _CHANGES},
    **{f"peft.{name}": wrapped for name in _WRAPPERS},
    **{f"torch.Module().{name}": lambda call: call.receiver for name in ("to", "cuda")},
}
