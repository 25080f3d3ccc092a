"""Megatron, of which steplint knows the batch and the devices."""

from dataclasses import replace

from steplint.frameworks.global_batch import GLOBAL_BATCH, GlobalBatchEngine
from steplint.frameworks.workers import product, shared_by, torchrun_workers
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.launch import Workers

MEGATRON_KEYS = ("train_iters", "train_samples", "tensor_model_parallel_size", "pipeline_model_parallel_size")
MEGATRON_SPLITS = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "context_parallel_size")


class Megatron(GlobalBatchEngine):
    name = "megatron"
    title = "Megatron"

    def recognises(self, declaration: Declaration) -> bool:
        arguments = declaration.arguments
        sized = GLOBAL_BATCH in arguments and "micro_batch_size" in arguments
        return not declaration.class_name and sized and any(key in arguments for key in MEGATRON_KEYS)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        launch, arguments = declaration.launch, declaration.arguments
        workers = (torchrun_workers(launch.environment) or launch.workers) if launch else Workers()
        replica = product(*(arguments.integer(name, 1) for name in MEGATRON_SPLITS))
        return shared_by(replace(workers, parallel="ddp", several_likely=True), replica)


FRAMEWORKS = (Megatron(),)
