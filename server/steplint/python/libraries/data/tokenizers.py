"""What a tokenizer makes of a text or a batch, and the length that it cuts them to."""

from dataclasses import replace

from steplint.model.dataset import Dataset, Truncation
from steplint.model.value import Value, unknown
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Call, constant_of, is_none
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter


class _Tokens(SequenceValue):
    """The ids of one text, or a list of them for each text of a batch."""

    __slots__ = ("truncation",)

    truncation: Truncation

    @classmethod
    def of(cls, data: Dataset, truncation: Truncation, interpreter: Interpreter) -> SequenceValue:
        tokens = cls.sized(interpreter, data.rows, data.identity)
        assert isinstance(tokens, _Tokens)
        tokens.truncation = truncation
        return tokens

    def dataset(self, interpreter: Interpreter) -> Dataset:
        return replace(super().dataset(interpreter), length=self.truncation)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return (
            self._reshaped(interpreter)
            if key.may_raise or constant_of(key) == 0
            else super().item(key, interpreter)
        )

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("flatten", "squeeze"):
            return self._reshaped(call.interpreter)
        if name in ("clone", "copy", "long", "to", "tolist"):
            return self.of(self.dataset(call.interpreter), self.truncation, call.interpreter)
        return super().method(name, call)

    def _reshaped(self, interpreter: Interpreter) -> AbstractValue:
        rows: Value[int] = unknown(PythonOrigin.LENGTH_OF(interpreter.subject), interpreter.span)
        return self.of(Dataset(rows), self.truncation, interpreter)


class _Encoding(DictValue):
    """It may have other keys than those in sight."""

    __slots__ = ()

    def has(self, key: AbstractValue) -> bool | None:
        return super().has(key) or None

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("word_ids", "sequence_ids", "tokens", "char_to_token", "token_to_chars"):
            return call.pure()
        return self if name == "to" else super().method(name, call)


def _encode(call: Call) -> AbstractValue:
    interpreter, targets = call.interpreter, call.find(None, "text_target")
    inputs = call.find(0, "text") or call.find(None, "batch_text_or_text_pairs")
    texts = inputs or targets
    is_batch = isinstance(texts, SequenceValue) and not isinstance(texts, _Tokens)
    if texts and is_batch and call.get(None, "return_overflowing_tokens").truth() is False:
        data = Dataset(texts.length(interpreter), texts.dataset(interpreter).identity)
    else:
        cause = texts.unknown() if texts and texts.may_raise else call.unknown(LibraryOrigin.TOKENS())
        data = Dataset(cause.to_value())
    keys = ("input_ids", "attention_mask", *(["labels"] if inputs and "text_target" in call.keywords else []))
    entries = {key: Binding(_Tokens.of(data, _truncation(call), interpreter)) for key in keys}
    return _Encoding(interpreter, entries, dotted=True)


def _truncation(call: Call) -> Truncation:
    limit, truncation, padding = (call.get(None, name) for name in ("max_length", "truncation", "padding"))
    # Given only a length, a tokenizer truncates to it and warns.
    truncates = padding.truth() is False if is_none(truncation) else truncation.truth()
    truncates = truncates and constant_of(truncation) != "do_not_truncate"
    padded = bool(truncates) and constant_of(padding) == "max_length"
    if is_none(limit) or not truncates:
        return Truncation(unknown(LibraryOrigin.NOT_TRUNCATED(), call.span), padded)
    value = limit.to_value()
    is_length = not value.known or (type(value.value) is int and value.value > 0)
    length = value if is_length else unknown(LibraryOrigin.BAD_ARGUMENT("max_length"), call.span)
    return Truncation(length, padded)


def tokenised(data: Dataset, row: AbstractValue, interpreter: Interpreter) -> Dataset:
    """`data` with the lengths of a row, or batch, that replaces or adds to its columns."""
    if not isinstance(row, DictValue):
        return data if is_none(row) else replace(data, length=None, target_length=None)
    ids, labels = (row.entries.get(name) for name in ("input_ids", "labels"))
    length = ids.value.dataset(interpreter).length if ids else data.length
    target = labels.value.dataset(interpreter).length if labels else data.target_length
    return replace(data, length=length, target_length=None if target is length else target)


_METHODS = ("()", ".batch_encode_plus", ".encode_plus")
FUNCTIONS: dict[str, Behaviour] = {f"<tokenizer>{method}": _encode for method in _METHODS}
