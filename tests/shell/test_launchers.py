import pytest

from steplint.host.disk import Disk
from steplint.launch.commands import documented_launches, find_launches
from steplint.shell.pieces import Script

FLAGS = "--per_device_train_batch_size 2 --max_steps 10"
CONFIGS = """
#- ddp.yaml
distributed_type: MULTI_GPU
num_processes: 8
#- single.yaml
distributed_type: NO
num_processes: 8
#- split.yaml
distributed_type: FSDP
num_processes: 8
parallelism_config: {parallelism_config_cp_size: 2, parallelism_config_tp_size: 2}
#- hosts
one slots=4
two slots=4
"""
SCRIPT = """
from transformers import HfArgumentParser, TrainingArguments
(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
"""


def launched_by(workspace, launcher):
    return workspace.write(CONFIGS).save("run.sh", f"{launcher} train.py {FLAGS}").run("run.sh")


def launches(workspace, name):
    return find_launches(Script.of(Disk().read(workspace.path(name)).source()), Disk(), ("swift",))


@pytest.mark.parametrize(
    ("launcher", "devices"),
    [
        ("CUDA_VISIBLE_DEVICES=0,1,2 python -u", 3),
        ("export CUDA_VISIBLE_DEVICES=1,-1,2; python3", 1),
        ("CUDA_VISIBLE_DEVICES=0,1 torchrun", 1),
        ("torchrun --standalone --nproc-per-node=4", 4),
        ("torchrun --nnodes 2 --nproc_per_node 4 --master_port $PORT", 8),
        ("CUDA_VISIBLE_DEVICES=0,1 torchrun --nproc_per_node gpu", 2),
        ("python -m torch.distributed.launch --use_env --nproc_per_node 4", 4),
        ("accelerate launch --multi_gpu --num_processes 4", 4),
        ("CUDA_VISIBLE_DEVICES=0,1 accelerate launch", 2),
        ("accelerate launch --config_file ddp.yaml", 8),
        ("accelerate launch --config-file=ddp.yaml --num_processes 6 --num_machines 2", 6),
        ("accelerate launch --config_file single.yaml --gpu_ids 0,1", 2),
        ("accelerate launch --config_file single.yaml --multi_gpu", 8),
        ("accelerate launch --config_file split.yaml", 2),
        ("CUDA_VISIBLE_DEVICES=0,1 deepspeed", 2),
        ("CUDA_VISIBLE_DEVICES=0,1 deepspeed --num_gpus=4", 4),
        ("deepspeed --include localhost:0,2,3 --master_port 1", 3),
        ("deepspeed --hostfile hosts --exclude two:0", 7),
        ("deepspeed --hostfile hosts --num_gpus 2", 4),
        (
            "#SBATCH -N 2\n#SBATCH --gres=gpu:a100:4\n"
            "srun torchrun --nnodes $SLURM_NNODES --nproc_per_node $SLURM_GPUS_ON_NODE",
            8,
        ),
    ],
)
def test_the_launcher_gives_the_devices(workspace, launcher, devices):
    found = launched_by(workspace, launcher)["effective_batch_size"]
    assert (found["value"], found["certainty"]) == (2 * devices, "exact")


@pytest.mark.parametrize(
    "launcher",
    [
        "python",
        "CUDA_VISIBLE_DEVICES=0,1\npython",
        "$PYTHON",
        "mpirun -np 4 python",
        "srun -p gpu --ntasks=16 python",
        "torchrun $DISTRIBUTED",
        "torchrun --nnodes 1:4 --nproc_per_node 2",
        "torchrun --nproc_per_node $(nvidia-smi -L | wc -l)",
        "accelerate launch",
        "accelerate launch --num_processes 1",
        "accelerate launch --config_file missing.yaml",
        "accelerate launch --config_file single.yaml",
        "deepspeed",
        "deepspeed --hostfile missing --num_gpus 2",
    ],
)
def test_devices_that_the_files_do_not_settle_are_assumed(workspace, launcher):
    assert launched_by(workspace, launcher)["devices"]["certainty"] == "assumed"


def test_the_users_default_accelerate_config_counts(workspace):
    workspace.save(
        "../cache/huggingface/accelerate/default_config.yaml", "distributed_type: FSDP\nnum_processes: 3"
    )
    assert launched_by(workspace, "accelerate launch")["devices"]["value"] == 3


def test_a_script_that_counts_its_gpus_is_told_the_supplied_number(workspace):
    script = "N=$(nvidia-smi -L | wc -l)\ntorchrun --nproc_per_node $N train.py "
    script += "--gradient_accumulation_steps $((16 / N))"
    workspace.save("run.sh", f"{script} {FLAGS}")
    assumed, told = (
        workspace.run("run.sh", *facts)["gradient_accumulation_steps"] for facts in ((), ("--devices", 4))
    )
    assert [(each["value"], each["certainty"]) for each in (assumed, told)] == [(16, "assumed"), (4, "exact")]


def test_a_launcher_that_a_branch_chooses_gives_a_run_for_each(workspace):
    script = f'L="torchrun --nproc_per_node 2"; [ -f x ] && L="deepspeed --num_gpus 4"\n$L train.py {FLAGS}'
    assert sorted(workspace.save("run.sh", script).values("devices", "run.sh")) == [2, 4]


@pytest.mark.parametrize(
    ("command", "directory"),
    [
        ("python src/app/train.py", ""),
        ("python ../src/app/train.py", "jobs"),
        ("cd src && python -m app.train", "src"),
        ('cd "$(dirname "$0")/../src/app"; ./train.py', "src/app"),
        ("python $ROOT/src/app/train.py src/a.yaml", ""),
        ("python /home/someone/code/src/app/train.py src/a.yaml", ""),
    ],
)
def test_the_script_and_the_working_directory_are_found(workspace, command, directory):
    workspace.save("src/app/train.py", "").save("src/a.yaml", "").save("jobs/run.sh", command)
    (launch,) = launches(workspace, "jobs/run.sh")
    assert (launch.script, launch.directory) == (
        workspace.path("src/app/train.py"),
        workspace.path(directory),
    )


def test_flags_and_operands_have_their_places(workspace):
    workspace.save("run.sh", 'N=4\nswift sft a.yaml --size="$N" --fp16 --data a b --low -1 --n 2 key=$X')
    (launch,), source = launches(workspace, "run.sh"), Disk().read(workspace.path("run.sh")).source()
    flags, size = launch.flags.given, launch.flags.given["size"]
    assert {name: flag.value.value for name, flag in flags.items()} == {
        "size": 4,
        "fp16": True,
        "data": ["a", "b"],
        "low": -1,
        "n": 2,
    }
    assert [source.slice(span) for span in (size.key, size.text, size.literal)] == ["size", "$N", "4"]
    assert [source.slice(word.span) for word in launch.operands] == ["sft", "a.yaml", "key=$X"]
    assert launch.operands[2].pair()[0].value.value == "key"


def test_a_command_and_its_script_are_one_run(workspace):
    workspace.write(SCRIPT).save("run.sh", f"torchrun --nproc_per_node 4 train.py {FLAGS}")
    runs = workspace.runs()
    assert {(run["id"], run["effective_batch_size"]["value"]) for run in runs} == {(runs[0]["id"], 8)}
    assert sorted(run["path"] for run in runs) == ["run.sh", "train.py"]


def test_a_notebooks_variables_fill_in_its_commands(workspace):
    workspace.write("""
        #- run.ipynb
        # %%
        size, steps = 2, 3
        # %%
        !python train.py --per_device_train_batch_size {size} \\
            --gradient_accumulation_steps $steps --max_steps {other()}
        # %%
        %%bash
        size=5
        python train.py --per_device_train_batch_size ${size} --max_steps 1
    """)
    found = [
        (run["cell"], run["effective_batch_size"]["value"], run["max_steps"]["value"])
        for run in workspace.runs()
    ]
    assert found == [(1, 6, None), (2, 5, 1)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "Don't worry.\n```bash\n$ N=4\n$ python train.py \\\n  --size $N\n```\npython is nice"),
        ("train.py", '"""It\'s run so:\n\n    python train.py \\\\\n        --size 4\n"""'),
        ("train.py", "# python train.py\n#   --size 4\nimport os"),
    ],
)
def test_documented_commands(workspace, name, text):
    document = Disk().read(workspace.save("train.py", "").save(name, text).path(name))
    found = [
        launch.flags.get("size").value
        for launch in documented_launches(document, Disk(), ())
        if launch.script
    ]
    assert found == [4]
