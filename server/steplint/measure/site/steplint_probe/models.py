"""Builds models from their config on the meta device, where they take no memory and need no weights."""

from __future__ import annotations

import re
import sys
from typing import Any

from .patching import after_import, stub, wrap
from .request import REQUEST, note

_HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")
_NOT_A_SHAPE = re.compile("^_|token|summary|eps|initializer|use_cache|theta")
_NAMES_IN_A_SHAPE = (
    "model_type",
    "hidden_act",
    "activation_function",
    "feed_forward_proj",
    "dtype",
    "torch_dtype",
)


@after_import("transformers.modeling_utils")
def _models(module: Any) -> None:
    base, torch = module.PreTrainedModel, sys.modules["torch"]
    stub(base, "save_pretrained")
    if REQUEST["load_model"]:
        return

    @wrap(base, "from_pretrained")
    def _empty(original: Any, cls: Any, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        note("built an empty model")
        config = _config(cls, str(pretrained_model_name_or_path), kwargs)
        with torch.device("meta"):
            model = cls(config, *args)
        dtype = kwargs.get("dtype", kwargs.get("torch_dtype"))
        model = model.to(dtype) if isinstance(dtype, torch.dtype) else model
        model.tie_weights()
        model.eval()
        nothing_missing: dict[str, list[str]] = {"missing_keys": [], "unexpected_keys": []}
        return (model, nothing_missing) if kwargs.get("output_loading_info") else model

    @wrap(base, "_get_resized_embeddings", "_get_resized_lm_head", "resize_token_embeddings")
    def _resize(original: Any, *args: Any, **kwargs: Any) -> Any:
        if "mean_resizing" in original.__code__.co_varnames and len(args) < 4:
            kwargs["mean_resizing"] = False  # it would compute with the weights
        return original(*args, **kwargs)

    @wrap(torch.nn.Module, "to", "cuda", "cpu")
    def _stay(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
        only_dtype = "device" not in kwargs and all(isinstance(each, torch.dtype) for each in args)
        if (only_dtype and original.__name__ == "to") or not any(each.is_meta for each in model.parameters()):
            return original(model, *args, **kwargs)
        return model


def _config(cls: Any, name: str, kwargs: dict[str, Any]) -> Any:
    config: Any = kwargs.get("config")
    if not hasattr(config, "to_dict"):
        options = {key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs}
        config = cls.config_class.from_pretrained(config or name, **options)
        for key, value in kwargs.items():
            if hasattr(config, key) and key not in ("dtype", "torch_dtype", "quantization_config"):
                setattr(config, key, value)
    config.name_or_path = name
    config._attn_implementation = "eager"  # the others may not be installed
    vars(config).pop("quantization_config", None)
    return config


@after_import("transformers.utils.quantization_config")
def _quantisation(module: Any) -> None:
    if not REQUEST["load_model"] and hasattr(module, "BitsAndBytesConfig"):
        stub(module.BitsAndBytesConfig, "post_init")  # it looks for bitsandbytes


def describe(model: Any) -> dict[str, Any]:
    """Its size, and the numbers of its config."""
    config = next((each.config for each in model.modules() if hasattr(each, "config")), None)
    entries = config.to_diff_dict() if config is not None and hasattr(config, "to_diff_dict") else {}
    shape = {
        key: value
        for key, value in entries.items()
        if (isinstance(value, (int, float)) and not _NOT_A_SHAPE.search(key)) or key in _NAMES_IN_A_SHAPE
    }
    return {
        "parameters": sum(each.numel() for each in model.parameters()),
        "trainable_parameters": sum(each.numel() for each in model.parameters() if each.requires_grad),
        "config": shape,
    }
