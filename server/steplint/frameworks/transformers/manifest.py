from steplint.model.manifest import Classes, Library, Manifest
from steplint.model.release import Release
from steplint.trainer.releases import TRANSFORMERS

ACCELERATE = Library("accelerate", "accelerate", Release(0, 20, 1), Release(1, 16, 0), {0: 34})
DATASETS = Library("datasets", "datasets", Release(2, 0, 0), Release(5, 2, 0), {2: 21, 3: 6, 4: 8})

CLASSES = Classes(
    "transformers",
    methods=frozenset({"", "Seq2Seq"}),
    parsers=("HfArgumentParser",),
    enums=("IntervalStrategy", "SaveStrategy", "EvaluationStrategy", "HubStrategy", "SchedulerType"),
)
MANIFEST = Manifest(
    "transformers", (TRANSFORMERS, ACCELERATE, DATASETS), (CLASSES,), recipe_keys=("model_name_or_path",)
)
