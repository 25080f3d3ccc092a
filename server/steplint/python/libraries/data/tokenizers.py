"""What a tokenizer makes of a batch."""

from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.support import Behaviour
from steplint.python.values.base import AbstractValue, Binding, Call
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue


class _Encoding(DictValue):
    """A list for each of its keys, as long as the batch. It may have other keys."""

    __slots__ = ()

    def has(self, key: AbstractValue) -> bool | None:
        return super().has(key) or None

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("word_ids", "sequence_ids", "tokens", "char_to_token", "token_to_chars"):
            return call.pure()
        return self if name == "to" else super().method(name, call)


def _encode(call: Call) -> AbstractValue:
    interpreter, texts = call.interpreter, call.find(0, "text") or call.get(None, "text_target")
    if (
        not isinstance(texts, SequenceValue)
        or call.get(None, "return_overflowing_tokens").truth() is not False
    ):
        return ExternalResult("torch.Tensor", call)
    length, identity = texts.length(interpreter), texts.dataset(interpreter).identity
    keys = ("input_ids", "attention_mask")
    entries = {key: Binding(SequenceValue.sized(interpreter, length, identity)) for key in keys}
    return _Encoding(interpreter, entries, dotted=True)


FUNCTIONS: dict[str, Behaviour] = dict.fromkeys(("<tokenizer>()", "<tokenizer>.batch_encode_plus"), _encode)
