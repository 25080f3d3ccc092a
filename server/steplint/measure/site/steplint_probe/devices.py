"""Lets code that was written for several GPUs run in one process, and on none."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import Any

from .inputs import is_installed
from .patching import after_import, stub, wrap
from .request import REQUEST, answer, note

_MEMORY = 80 * 2**30


@after_import("torch")
def _torch(torch: Any) -> None:
    @wrap(torch.autograd, "backward")
    def _backward(*args: Any, **kwargs: Any) -> None:
        answer({"stopped": "own loop"})

    @wrap(torch.distributed, "init_process_group")
    def _alone(original: Any, *args: Any, **kwargs: Any) -> None:
        if not torch.distributed.is_initialized():
            original("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)

    if not torch.cuda.is_available():
        _without_gpu(torch)


def _without_gpu(torch: Any) -> None:
    def on_cpu(given: Any) -> Any:
        is_gpu = isinstance(given, (str, torch.device)) and str(given).startswith("cuda")
        return "cpu" if is_gpu or type(given) is int else given

    def move(original: Any, owner: Any, *args: Any, **kwargs: Any) -> Any:
        if "device" in kwargs:
            kwargs["device"] = on_cpu(kwargs["device"])
        return original(owner, *map(on_cpu, args[:1]), *args[1:], **kwargs)

    for kind in (torch.Tensor, torch.nn.Module):
        wrap(kind, "to")(move)
        wrap(kind, "cuda")(lambda original, owner, *args, **kwargs: owner)

    # For `torch.zeros(2, device="cuda")`. Wrapping such functions would hide them from the meta device.
    class OnCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if kwargs and "device" in kwargs:
                kwargs = {**kwargs, "device": on_cpu(kwargs["device"])}
            return function(*args, **kwargs or {})

    OnCpu().__enter__()

    # Only the user's own code hears of a GPU. The libraries would go on to use it.
    def tell(names: str, result: object) -> None:
        @wrap(torch.cuda, *names.split())
        def _asked(original: Any, *args: Any, **kwargs: Any) -> Any:
            if is_installed(sys._getframe(2).f_code.co_filename):
                return original(*args, **kwargs)
            if names not in ("is_available", "device_count"):
                return result
            note("asked for a GPU")
            return result if REQUEST["pretend_gpu"] else original()

    tell("is_available", True)
    tell("device_count", 1)
    tell("is_bf16_supported", True)
    tell("get_device_name", "no GPU")
    tell("get_device_capability", (8, 0))
    tell("get_device_properties", SimpleNamespace(name="no GPU", total_memory=_MEMORY, major=8, minor=0))
    tell("mem_get_info", (_MEMORY, _MEMORY))
    tell("current_device memory_allocated memory_reserved max_memory_allocated max_memory_reserved", 0)
    tell("memory_summary", "")
    stub(torch.cuda, "set_device", "synchronize", "reset_peak_memory_stats", "ipc_collect")
    stub(torch.cuda, "set_per_process_memory_fraction")
