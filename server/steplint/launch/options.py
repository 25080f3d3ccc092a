"""Every option of each launcher, as in torch 2.13, accelerate 1.16 and DeepSpeed 0.20, with some older ones.

`workers` models those that change the count. One that is not listed here may, so it makes the count unknown.
"""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from steplint.model.arguments import Argument, Arguments


class Options(NamedTuple):
    switches: frozenset[str]
    with_value: frozenset[str]
    families: tuple[str, ...] = ()  # how the names of many more start
    aliases: Mapping[str, str] = MappingProxyType({})
    abbreviates: bool = True  # argparse takes an option's unambiguous start

    def find(self, written: str) -> str | None:
        """The full name, with underscores."""
        name, names = written.replace("-", "_"), self.switches | self.with_value
        if name in self.aliases or name in names or name.startswith(self.families):
            return self.aliases.get(name, name)
        longer = [each for each in names if each.startswith(name)] if self.abbreviates else []
        return longer[0] if len(longer) == 1 else None

    def spelt_out(self, flags: Arguments) -> Arguments:
        named = ((self.find(name) or name, flag) for name, flag in flags.given.items())
        return replace(flags, given={name: replace(flag, name=name) for name, flag in named})

    def unlisted(self, flags: Arguments) -> Argument | None:
        return next((flag for name, flag in flags.given.items() if not self.find(name)), None)


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


OPTIONS = {
    "torchrun": Options(
        _names("module no_python run_path standalone virtual_local_rank use_env"),
        _names("""
            nnodes nproc_per_node node_rank master_addr master_port local_addr rdzv_backend rdzv_conf
            rdzv_endpoint rdzv_id max_restarts monitor_interval start_method role log_dir logs_specs redirects
            tee local_ranks_filter duplicate_stderr_filters duplicate_stdout_filters event_log_handler
            numa_binding shutdown_timeout signals_to_handle log_line_prefix_template
        """),
        aliases={"m": "module", "r": "redirects", "t": "tee"},
    ),
    "accelerate": Options(
        _names("""
            module no_python quiet debug cpu multi_gpu tpu use_deepspeed use_fsdp use_megatron_lm same_network
            use_parallelism_config downcast_bf16 enable_cpu_affinity tpu_cluster no_tpu_cluster tpu_use_sudo
            dynamo_use_dynamic dynamo_use_fullgraph dynamo_use_regional_compilation fp16 ipex use_xpu
            fp8_use_autocast_during_eval use_mps_device
        """),
        _names("""
            config_file num_processes num_machines machine_rank gpu_ids main_process_ip main_process_port
            main_training_function mixed_precision num_cpu_threads_per_process max_restarts monitor_interval
            rdzv_backend rdzv_conf role tee log_dir env vm gradient_accumulation_steps gradient_clipping
            zero_stage zero3_init_flag zero3_save_16bit_model mpirun_hostfile mpirun_ccl
        """),
        ("deepspeed_", "offload_", "fsdp_", "fp8_", "dynamo_", "megatron_lm_", "parallelism_config_", "aws_"),
        {"m": "module", "q": "quiet", "t": "tee", "config": "config_file"},
        abbreviates=False,
    ),
    "deepspeed": Options(
        _names("""
            module no_python no_local_rank no_ssh no_ssh_check force_multi save_pid bind_cores_to_rank quiet
            elastic_training
        """),
        _names("""
            hostfile include exclude num_nodes num_gpus master_addr master_port node_rank launcher ssh_port
            launcher_args enable_each_rank_log bind_core_list venv_script log_level autotuning
            min_elastic_nodes max_elastic_nodes
        """),
        aliases={
            "H": "hostfile",
            "i": "include",
            "e": "exclude",
            "q": "quiet",
            "num_accelerators": "num_gpus",
        },
    ),
}
