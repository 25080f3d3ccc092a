from steplint.model.manifest import Classes, Library, Manifest
from steplint.model.release import Release

TRL = Library("trl", "trl", Release(0, 7, 0), Release(1, 20, 0), {0: 29})

_METHODS = """
SFT DPO KTO ORPO CPO BCO Reward PRM GRPO RLOO PPO PPOv2 OnlineDPO NashMD XPO GKD GOLD AsyncGRPO GFPO PAPO
MiniLLM IterativeSFT GRPOWithReplayBuffer DPPO SDFT SDPO SSD TPO Distillation
"""
# TRL gains methods with every release, so it is the other configs that are listed in full.
_NOT_METHODS = "Model DatasetMixture Dataset Merge Lora Peft DDPO AlignProp Base _Base"

CLASSES = Classes(
    "trl",
    "Config",
    frozenset(_METHODS.split()),
    frozenset({"", *_NOT_METHODS.split()}),
    parsers=("TrlParser",),
)
MANIFEST = Manifest("trl", (TRL,), (CLASSES,), commands=("trl",))
