"""Launchers' options, Slurm, wrappers, and the edits that change a command's number of workers."""

import pytest

from steplint.launch.edits import device_count_edits

FLAGS = "train.py --per_device_train_batch_size 2 --max_steps 10"
FILES = """
#- ddp.yaml
distributed_type: MULTI_GPU
num_processes: 8
#- cpu.yaml
distributed_type: NO
use_cpu: true
#- tpu.yaml
distributed_type: XLA
num_processes: 8
#- megatron.yaml
distributed_type: MEGATRON_LM
num_processes: 8
megatron_lm_config: {megatron_lm_tp_degree: 2, megatron_lm_pp_degree: 2}
#- pdsh.yaml
distributed_type: DEEPSPEED
num_machines: 2
num_processes: 8
deepspeed_config: {deepspeed_multinode_launcher: pdsh, deepspeed_hostfile: hosts}
#- hosts
one slots=4
two slots=4
three slots=4
#- job.inc
#SBATCH --nodes=4 --gres=gpu:2
srun torchrun --nnodes $SLURM_NNODES --nproc_per_node $SLURM_GPUS_ON_NODE "$@"
"""
ON_SLURM = "srun torchrun --nnodes $SLURM_NNODES --nproc_per_node $SLURM_GPUS_ON_NODE"
TWO = "export CUDA_VISIBLE_DEVICES=0,1\n"


def devices(workspace, launcher):
    found = workspace.write(FILES).save("run.sh", f"{launcher} {FLAGS}").run("run.sh")["devices"]
    return found["value"] if found["certainty"] == "exact" else None


@pytest.mark.parametrize(
    ("launcher", "count"),
    [
        ("torchrun --nproc 4 --nnode=2", 8),
        ("torchrun --nproc_per_node 4 --workers_per_gpu 2", None),
        ("python /env/lib/site-packages/torch/distributed/run.py --nproc_per_node 4", 4),
        ("deepspeed --num_gpu 2", 2),
        ("deepspeed --num_gpus 2 --autotuning tune", None),
        ("accelerate launch --num_processes 4 --main_process_port 1 --fsdp_version 2", 4),
        ("accelerate launch --num_process 4 --config_file ddp.yaml", None),
        ("accelerate launch --num_processes 4 --mpirun_hostfile hosts", None),
        ("accelerate launch --multi_gpu --num_processes 4 --parallelism_config_tp_size 2", 4),
        ("accelerate launch --config_file tpu.yaml", None),
        ("accelerate launch --config_file megatron.yaml", 2),
        ("accelerate launch --config_file pdsh.yaml", 12),
        ("accelerate launch --config_file pdsh.yaml --deepspeed_multinode_launcher standard", 8),
        (f"{TWO}accelerate launch --config_file cpu.yaml", 1),
        (f"{TWO}ACCELERATE_USE_CPU=true python", 1),
        ("ASCEND_RT_VISIBLE_DEVICES=0,1 python", 1),
        ("ASCEND_RT_VISIBLE_DEVICES=0,1 torchrun --nproc_per_node auto", 2),
        (f"{TWO}LOCAL_RANK=0 WORLD_SIZE=4 python", 4),
        (f"{TWO}LOCAL_RANK=$1 python", None),
    ],
)
def test_an_option_that_may_change_the_count_is_modelled_or_makes_it_unknown(workspace, launcher, count):
    assert devices(workspace, launcher) == count


@pytest.mark.parametrize(
    ("launcher", "count"),
    [
        (f"#!/bin/sh\n#SBATCH -G 3 -N1\n\n# a remark\n#SBATCH -J 'a b'\nset -e\n#SBATCH -N 5\n{ON_SLURM}", 3),
        (f"#SBATCH -N 2 --ntasks-per-node 1 --gpus-per-task=a100:4\n{ON_SLURM}", 8),
        (f"#SBATCH -N 2-4 --gres=gpu:2\n{ON_SLURM}", None),
        (f"#SBATCH --node=2 --gres=gpu:2\n{ON_SLURM}", None),
        (f"#SBATCH -w a,b --gres=gpu:2\n{ON_SLURM}", None),
        (f"#SBATCH --exclusive --gres=gpu:2\n{ON_SLURM}", None),
        ("sbatch job.inc", 8),
        ("sbatch -N 3 --exclude a --parsable job.inc", 6),
        ("bash job.inc", None),
        (f"#SBATCH --nodes=1\n{TWO}srun python", 2),
        (f"#SBATCH --nodes=2\n{TWO}srun python", None),
        (f"#SBATCH --ntasks-per-node=4\n{TWO}srun python", None),
        (f"#SBATCH --ntasks=4\n{TWO}srun -n1 python", 2),
        (f"#SBATCH --ntasks=4\n{TWO}python", 2),
        (f"#SBATCH --ntasks=4\n{TWO}srun bash -c 'python \"$@\"' _", None),
        ("#SBATCH -N 2 --ntasks-per-node=4\nexport WORLD_SIZE=$SLURM_NTASKS\nsrun python", 8),
    ],
)
def test_slurms_rules(workspace, launcher, count):
    assert devices(workspace, launcher) == count


@pytest.mark.parametrize(
    ("wrapper", "count"),
    [
        ("nohup nice -n 5 uv run", 2),
        ("env -u CUDA_VISIBLE_DEVICES", None),
        ("sudo", None),
        ("sudo -E", 2),
        ("srun --export=NONE", None),
        ("srun --export=ALL,CUDA_VISIBLE_DEVICES=3", 1),
        ("mpirun -np 1", 2),
        ("mpirun --hostfile hosts", None),
        ("docker run --gpus all image", None),
        ("docker run --gpus all -e CUDA_VISIBLE_DEVICES image", 2),
        ("docker run --rm --gpus '\"device=4,5,6\"' image", 3),
        ("docker run --gpus 4 --env=CUDA_VISIBLE_DEVICES=0 image", 1),
    ],
)
def test_a_wrapper_passes_on_the_environment_as_it_really_does(workspace, wrapper, count):
    assert devices(workspace, f"{TWO}{wrapper} python") == count


@pytest.mark.parametrize(
    ("before", "count", "after"),
    [
        ("torchrun --nproc_per_node=8", 2, "torchrun --nproc_per_node=2"),
        ("torchrun", 2, "torchrun --nproc_per_node 2"),
        ("N=8\ntorchrun --nproc_per_node $N", 2, "N=2\ntorchrun --nproc_per_node $N"),
        ("torchrun --nproc_per_node $(nvidia-smi -L | wc -l)", 2, "torchrun --nproc_per_node 2"),
        ("torchrun --nnodes 2 --nproc_per_node 8", 4, "torchrun --nnodes 2 --nproc_per_node 2"),
        ("torchrun --nnodes 2 --nproc_per_node 8", 3, "torchrun --nnodes 1 --nproc_per_node 3"),
        (
            f"{TWO}torchrun --nproc_per_node 2",
            3,
            "export CUDA_VISIBLE_DEVICES=0,1,2\ntorchrun --nproc_per_node 3",
        ),
        ('CUDA_VISIBLE_DEVICES="4,5,6" deepspeed', 2, 'CUDA_VISIBLE_DEVICES="4,5" deepspeed'),
        ("deepspeed -i localhost:1,3", 3, "deepspeed -i localhost:1,3,0"),
        ("deepspeed", 2, "deepspeed --num_gpus 2"),
        ("python", 2, "CUDA_VISIBLE_DEVICES=0,1 python"),
        ("accelerate launch --config_file ddp.yaml", 2, "accelerate launch --config_file ddp.yaml"),
    ],
)
def test_the_first_edit_rewrites_the_count_where_it_is_set(workspace, before, count, after):
    analysis, files = workspace.write(FILES).save("run.sh", f"{before} {FLAGS}").analyse("run.sh")
    edits = next(device_count_edits(analysis.runs[0].declaration.launch, count, files))
    for path in {edit.span.path for edit in edits}:
        workspace.save(path, files.read(path).source().edited(e for e in edits if e.span.path == path))
    assert workspace.text("run.sh") == f"{after} {FLAGS}"
    assert workspace.run("run.sh")["devices"]["value"] == count


def test_a_notebooks_variable_is_rewritten_and_else_the_word(workspace):
    workspace.write(f"#- a.ipynb\n# %%\nGPUS = 8\n# %%\n!torchrun --nproc_per_node {{GPUS}} {FLAGS}\n")
    analysis, files = workspace.analyse("a.ipynb")
    ways = device_count_edits(analysis.runs[0].declaration.launch, 2, files)
    notebook = files.read(workspace.path("a.ipynb"))
    assert [(notebook.source(edit.span.cell).slice(edit.span), edit.text) for (edit,) in ways] == [
        ("8", "2"),
        ("{GPUS}", "2"),
    ]
