"""How many data-parallel workers a run has."""

import pytest

SCRIPT = """\
import os
from transformers import AutoModel, Trainer, TrainingArguments
from accelerate import ParallelismConfig
{before}
model = AutoModel.from_pretrained("m", {model})
Trainer(model=model, args=TrainingArguments("out", {arguments})).train()
"""
THREE_GPUS = 'os.environ["CUDA_VISIBLE_DEVICES"] = "0,2,3"'
AXOLOTL = "#- a.yaml\nbase_model: m\ndatasets: [{path: a/b}]\nmicro_batch_size: 1\n"
FACTORY = "#- a.yaml\nstage: sft\ndo_train: true\nfinetuning_type: lora\n"


def script(before="", model="", arguments=""):
    return SCRIPT.format(before=before, model=model, arguments=arguments)


def launched(command, text):
    return f"{text}#- a.sh\n{command}\n"


@pytest.mark.parametrize(
    ("files", "devices"),
    [
        (script(THREE_GPUS), 3),
        (script('os.environ["CUDA_VISIBLE_DEVICES"] = ""'), 1),
        (script(THREE_GPUS, model='device_map="auto"'), 1),
        (script(THREE_GPUS, model='device_map={"": 0}'), 3),
        (script(THREE_GPUS, model='device_map={"": 1}'), 1),
        (launched("torchrun --nproc_per_node 2 train.py", script(THREE_GPUS)), 2),
        (launched("CUDA_VISIBLE_DEVICES=0 python train.py", script(THREE_GPUS)), 3),
        (
            launched(
                "torchrun --nproc_per_node 8 train.py",
                script(arguments="parallelism_config=ParallelismConfig(tp_size=2, cp_size=2)"),
            ),
            2,
        ),
        (
            launched("deepspeed --num_gpus 8 train.py", script(arguments='deepspeed="ds.json"'))
            + '#- ds.json\n{"tensor_parallel": {"autotp_size": 4}}',
            2,
        ),
        ("#- a.sh\ntrl sft --dataset_name d --num_processes 4", 4),
        ("#- a.sh\ntrl sft --dataset_name d --accelerate_config zero3", 8),
        ("#- a.sh\nCUDA_VISIBLE_DEVICES=0,1 trl dpo --dataset_name d", 2),
        ("#- a.sh\nCUDA_VISIBLE_DEVICES=0,1 swift sft --model m --dataset d", 1),
        ("#- a.sh\nNNODES=2 NPROC_PER_NODE=4 swift sft --model m --dataset d", 8),
        ("#- a.sh\nNPROC_PER_NODE=8 swift sft --model m --dataset d --sequence_parallel_size 4", 2),
        ("#- a.yaml\nENV: {NPROC_PER_NODE: 3}\nmodel: m\ndataset: d\nnum_train_epochs: 1", 3),
        (launched("CUDA_VISIBLE_DEVICES=0,1 llamafactory-cli train a.yaml", FACTORY), 2),
        (launched("NNODES=2 CUDA_VISIBLE_DEVICES=0,1,2 llamafactory-cli train a.yaml", FACTORY), 6),
        (launched("axolotl train a.yaml --launcher torchrun -- --nproc_per_node=4", AXOLOTL), 4),
        (
            launched(
                "accelerate launch --num_processes 8 -m axolotl.cli.train a.yaml",
                AXOLOTL + "context_parallel_size: 2\n",
            ),
            4,
        ),
    ],
)
def test_the_files_settle_the_count(workspace, files, devices):
    found = workspace.write(files).run()["devices"]
    assert (found["value"], found["certainty"]) == (devices, "exact")


@pytest.mark.parametrize(
    ("name", "files", "likely"),
    [
        ("train.py", script(), False),
        ("train.py", script(arguments='deepspeed="ds.json"'), True),
        ("train.py", script(arguments='fsdp="full_shard"'), True),
        ("a.yaml", FACTORY, False),
        ("a.sh", launched("llamafactory-cli train a.yaml", FACTORY), True),
        ("a.yaml", AXOLOTL + "fsdp_config: {offload_params: true}", True),
    ],
)
def test_several_devices_may_be_likely(workspace, name, files, likely):
    analysis, _ = workspace.write(files).analyse(name)
    facts = analysis.runs[0].facts
    assert (str(facts.devices.certainty), facts.several_devices_likely) == ("assumed", likely)


SUBCLASS = """
from datasets import Dataset
from transformers import Trainer, TrainingArguments

class Mine(Trainer):
    def {method}(self, *given):
        return our_own(*given)

Mine(args=TrainingArguments("out"), train_dataset=Dataset.from_dict({{"x": [1] * 80}})).train()
"""


@pytest.mark.parametrize(
    ("method", "total"), [("compute_loss", 30), ("get_train_dataloader", None), ("_get_train_sampler", None)]
)
def test_a_subclass_with_its_own_loader_has_no_total(workspace, method, total):
    run = workspace.write(SUBCLASS.format(method=method)).run()
    assert (run["effective_batch_size"]["value"], run["total_steps"]["value"]) == (8, total)
