"""What the model, the arguments and a framework's command do to the device count."""

import pytest

SCRIPT = """\
from transformers import AutoModel, DistributedConfig, Trainer, TrainingArguments
model = AutoModel.from_pretrained("m", {model})
Trainer(model=model, args=TrainingArguments("out", {arguments})).train()
#- a.sh
{command} train.py
"""
TRL = """\
from transformers import AutoModel
from trl import SFTConfig, SFTTrainer
SFTTrainer(model={model}, args=SFTConfig("out", {arguments}), train_dataset=data).train()
#- a.sh
{command} train.py
"""
PLAIN, EIGHT = "CUDA_VISIBLE_DEVICES=0,1,2 python", "torchrun --nproc_per_node 8"
DEFAULT_CONFIG = "#- home/accelerate/default_config.yaml\ndistributed_type: MULTI_GPU\nnum_processes: 2\n"
AXOLOTL = "#- a.yaml\nbase_model: m\ndatasets: [{path: a/b}]\nmicro_batch_size: 1\n"


def devices(workspace, text, *words):
    found = workspace.write(text).run("a.sh", *words)["devices"]
    return found["value"], found["certainty"]


@pytest.mark.parametrize(
    ("command", "model", "arguments", "count"),
    [
        (PLAIN, "", "", 3),
        (PLAIN, 'device_map="cuda"', "", 3),
        (PLAIN, 'device_map="cuda:1"', "", 1),
        (PLAIN, "", "use_cpu=True", 1),
        (PLAIN, "", "use_cpu=False", 3),
        (f"ACCELERATE_USE_CPU=true {PLAIN}", "", "", 1),
        ("ASCEND_RT_VISIBLE_DEVICES=0,1 python", "", "", 1),
        (EIGHT, "", "use_cpu=True", 8),
        (EIGHT, "**options", "", 8),
        (f"ACCELERATE_USE_PARALLELISM_CONFIG=true PARALLELISM_CONFIG_TP_SIZE=2 {EIGHT}", "", "", 4),
        (EIGHT, 'tp_plan="auto"', "", 1),
        (EIGHT, 'tp_plan="auto", tp_size=2', "", 4),
        (EIGHT, "distributed_config=DistributedConfig(tp_size=4, fsdp_size=2)", "", 2),
        (EIGHT, 'distributed_config=DistributedConfig(tp_plan="auto", fsdp_size=4)', "", 4),
        (EIGHT, "distributed_config=DistributedConfig(fsdp_size=8)", "", 8),
    ],
)
def test_where_the_model_and_the_arguments_put_a_run(workspace, command, model, arguments, count):
    text = SCRIPT.format(command=command, model=model, arguments=arguments)
    assert devices(workspace, text) == (count, "exact")


@pytest.mark.parametrize(
    ("command", "model", "arguments", "cause"),
    [
        (PLAIN, "device_map=layout()", "", "device_map"),
        (PLAIN, 'device_map="sequential"', "", "device_map"),
        (PLAIN, "**options", "", "device_map"),
        (PLAIN, "", "use_cpu=ask()", "use_cpu"),
        (EIGHT, "device_mesh=mesh", "", "device_mesh"),
        (EIGHT, "distributed_config=DistributedConfig(pp_size=2)", "", "distributed_config"),
    ],
)
def test_an_option_that_is_not_understood_leaves_the_count_open(workspace, command, model, arguments, cause):
    found = workspace.write(SCRIPT.format(command=command, model=model, arguments=arguments)).run("a.sh")
    assert found["devices"]["certainty"] != "exact"
    assert cause in found["devices"]["origin"]


@pytest.mark.parametrize(
    ("command", "arguments", "trl", "count"),
    [
        (PLAIN, "", "0.25", 3),
        (PLAIN, "", "0.26", 1),
        (PLAIN, 'model_init_kwargs={"device_map": None}', "0.26", 3),
        (EIGHT, "", "0.26", 8),
    ],
)
def test_trl_spreads_a_model_that_it_is_given_by_name(workspace, command, arguments, trl, count):
    text = TRL.format(command=command, model='"a/b"', arguments=arguments)
    assert devices(workspace, text, "--trl", trl) == (count, "exact")


@pytest.mark.parametrize(
    ("model", "trl", "refused"),
    [
        ('AutoModel.from_pretrained("m")', "1.15", True),
        ('AutoModel.from_pretrained("m")', "1.14", False),
        ('"m"', "1.15", False),
    ],
)
def test_trl_refuses_data_parallel(workspace, model, trl, refused):
    findings = workspace.write(TRL.format(command=PLAIN, model=model, arguments="")).findings("--trl", trl)
    assert any("refuses one process on 3 GPUs" in each["message"] for each in findings) == refused


@pytest.mark.parametrize(
    ("command", "count"),
    [
        ("trl sft --dataset_name d", 2),
        ("trl sft --dataset_name d --num_processes 3", 3),
        ("trl sft --dataset_name d --nproc_per_node 3", 3),
        ("trl sft --dataset_name d --nnodes 2", 8),
        ("axolotl train a.yaml", 2),
        ("axolotl train a.yaml --launcher python", 1),
        ("NPROC_PER_NODE=4 swift sft --model m --dataset d --deepspeed zero2 --deepspeed_autotp_size 2", 2),
    ],
)
def test_commands_that_start_a_launcher_of_their_own(workspace, command, count):
    text = f"#- a.sh\nexport HF_HOME=home CUDA_VISIBLE_DEVICES=0,1,2,3\n{command}\n{DEFAULT_CONFIG}{AXOLOTL}"
    assert devices(workspace, text) == (count, "exact")


@pytest.mark.parametrize(
    "step",
    ["model.parallelize()", "model = accelerate.dispatch_model(model, layout)", "args._n_gpu = 1"],
)
def test_a_model_that_is_spread_after_loading_does_not_multiply_the_batch(workspace, step):
    text = (
        "import accelerate\nfrom transformers import AutoModel, Trainer, TrainingArguments\n"
        f'model, args = AutoModel.from_pretrained("m"), TrainingArguments("out")\n{step}\n'
        f"Trainer(model, args).train()\n#- a.sh\n{PLAIN} train.py\n"
    )
    assert devices(workspace, text) == (1, "exact" if "_n_gpu" in step else "assumed")


def test_an_elastic_llama_factory_launch_has_no_count(workspace):
    variables = "CUDA_VISIBLE_DEVICES=0,1 RDZV_ID=a MIN_NNODES=1 MAX_NNODES=3"
    assert devices(workspace, f"#- a.sh\n{variables} llamafactory-cli train --stage sft\n") == (1, "assumed")
