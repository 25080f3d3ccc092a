"""Names from outside the project, and what calling them gives."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from steplint.model.origin import WRITTEN
from steplint.model.value import Opaque, Value, exact
from steplint.python.libraries.huggingface.classes import enum_value, library_class
from steplint.python.libraries.registry import function_named, value_named
from steplint.python.values.base import AbstractValue, Const, Unknown, constant_of
from steplint.python.values.calls import Binding, Call
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter

# Libraries that do not change the dicts and arguments that they are given. A folder of one of these
# names is that library, even in its own repository.
_LIBRARIES = """
absl accelerate albumentations axolotl bitsandbytes box clearml click comet_ml cv2 datasets deepspeed
diffusers dotenv easydict einops evaluate fire google gradio huggingface_hub hydra IPython joblib
jsonlines kaggle_secrets kagglehub librosa lightning llamafactory loguru marimo matplotlib mlflow modal
modelscope munch neptune nltk numpy omegaconf optimum optuna pandas peft PIL plotly polars psutil pyarrow
pydantic pytorch_lightning requests rich ruamel safetensors sagemaker scipy seaborn sentence_transformers
setfit sklearn spacy streamlit structlog swanlab swift tabulate tensorflow termcolor timm tokenizers toml
tomli tomllib torch torchaudio torchvision tqdm trackio transformers trl typer typing_extensions tyro
unsloth unsloth_zoo vllm wandb yaml
"""
LIBRARIES = frozenset(_LIBRARIES.split())

_FACTORIES = ("from_", "load_model", "get_peft_model", "prepare_model", "prepare", "compile", "create_")
_KEEPS_THE_MODEL = ("get_peft_model", "prepare_model_for_kbit_training", "prepare_model_for_int8_training")
_SAME_MODEL = ("to", "cuda", "half", "bfloat16", "float", "train", "eval", "merge_and_unload")


def is_trusted(name: str) -> bool:
    package = name.partition(".")[0]
    return package in LIBRARIES or package in sys.stdlib_module_names


def external(name: str, interpreter: Interpreter) -> AbstractValue:
    if behaviour := value_named(name):
        return behaviour(interpreter)
    if (member := enum_value(name)) is not None:
        return Const(member, WRITTEN, interpreter.span)
    return ExternalName(name)


class ExternalName(AbstractValue):
    """A module, class, function or constant by its dotted name. `missing` says why it was not read."""

    __slots__ = ("missing", "name")

    def __init__(self, name: str, missing: str = "") -> None:
        self.name = name
        self.missing = missing

    @property
    def present(self) -> bool:  # type: ignore[override]
        return is_trusted(self.name)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        lists_parameters = name in ("__dataclass_fields__", "co_varnames")
        if lists_parameters and (kind := library_class(self.name.removesuffix(".__init__.__code__"))):
            from steplint.python.libraries.huggingface.introspection import ParameterNames

            return ParameterNames(kind.name)
        dotted = f"{self.name}.{name}"[:300]
        if name.endswith("Config") and dotted.startswith("trl.") and library_class(dotted):
            # Unsloth replaces TRL's classes, so it matters whether this look-up comes after its import.
            interpreter.imports["trl"] = interpreter.imports.pop("trl", None)
        return ExternalName(dotted, self.missing) if self.missing else external(dotted, interpreter)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        if (self.name, name) == ("sys", "argv"):
            from steplint.python.libraries.stdlib.system import set_argv

            set_argv(entry.value, interpreter)

    def call(self, call: Call) -> AbstractValue:
        if behaviour := function_named(self.name):
            return behaviour(call)
        if kind := library_class(self.name):
            from steplint.python.libraries.huggingface.training import construct

            return construct(kind, call)
        # A Trainer from elsewhere may train in its own way, but takes the arguments as they are.
        if not is_trusted(self.name) and not self.name.endswith("Trainer"):
            call.out_of_sight(f"{self.name}()")
            return ExternalResult(self.name, call)
        call.escape_functions()
        made = ExternalResult(self.name, call)
        if self.name.endswith(_KEEPS_THE_MODEL) and isinstance(model := call.get(0, "model"), ExternalResult):
            made.keywords = model.keywords  # it stays on the devices that it was loaded onto
        return made

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return self if self.name.startswith(("typing", "builtins")) else self.unknown("", interpreter.span)

    def length(self, interpreter: Interpreter) -> Value[int]:
        return self.unknown("", interpreter.span).to_value()

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        return self if isinstance(other, ExternalName) and other.name == self.name else None

    def to_value(self) -> Value[Any]:
        return exact(Opaque(self.name), WRITTEN) if self.present else self.unknown("").to_value()

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        cause = self.missing or f"{self.name.partition('.')[0]} is not a file of this project"
        return Unknown(f"{self.name} cannot be read: {cause}", span, self.present)


class ExternalResult(AbstractValue):
    """What a library's function returned. A class or a factory surely gives an object."""

    __slots__ = ("args", "hidden", "keywords", "name", "span")

    may_raise = True

    def __init__(self, name: str, call: Call) -> None:
        self.name = name
        self.args = call.args
        self.keywords: Mapping[str, Binding] = call.keywords
        self.hidden = call.hidden
        self.span = call.span

    @property
    def present(self) -> bool:  # type: ignore[override]
        last = self.name.rpartition(".")[2]
        return last[:1].isupper() or last.startswith(_FACTORIES) or last == "load"

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name in _SAME_MODEL or name == "batch_encode_plus":
            return super().attribute(name, interpreter)
        return self.unknown("")

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "batch_encode_plus":
            return self.call(call)
        return self if name in _SAME_MODEL else self.unknown("").call(call)

    def call(self, call: Call) -> AbstractValue:
        if ("Tokenizer" in self.name or "FeatureExtractor" in self.name) and is_trusted(self.name):
            return Encoding.of(call)
        return self.unknown("").call(call)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        if self.name.startswith("unsloth.") and self.name.endswith("Model.from_pretrained"):
            tokenizer = ExternalResult(
                "transformers.AutoTokenizer.from_pretrained", Call(interpreter, self.span, [], {})
            )
            return self if constant_of(key) == 0 else tokenizer
        return self.unknown("")

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        self.unknown("").set_attribute(name, entry, interpreter)

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        return self.unknown("")

    def length(self, interpreter: Interpreter) -> Value[int]:
        return self.unknown("").to_value()

    def to_value(self) -> Value[Any]:
        return exact(Opaque(self.name), WRITTEN, self.span) if self.present else self.unknown("").to_value()

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        name = self.name.removeprefix("builtins.")
        return Unknown(f"what {name}() gives is only known at run time", self.span, is_trusted(self.name))


class Encoding(DictValue):
    """What a tokenizer makes of a batch: a list for each of its keys, as long as the batch."""

    __slots__ = ()

    @classmethod
    def of(cls, call: Call) -> AbstractValue:
        texts = call.find(0, "text") or call.get(None, "text_target")
        overflows = call.get(None, "return_overflowing_tokens").truth()
        if not isinstance(texts, SequenceValue) or overflows is not False:
            return call.unknown("what the tokenizer gives is only known at run time")
        keys = ("input_ids", "attention_mask")
        length, identity = texts.length(call.interpreter), texts.dataset(call.interpreter).identity
        entries = {key: Binding(SequenceValue.sized(call.interpreter, length, identity)) for key in keys}
        return cls(call.interpreter, entries, dotted=True)

    def has(self, key: AbstractValue) -> bool | None:
        return super().has(key) or None
