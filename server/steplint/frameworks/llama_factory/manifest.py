from steplint.model.manifest import Library, Manifest
from steplint.model.release import Release

NEWEST_TRANSFORMERS = {
    Release(0, 0, 0): Release(4, 46, 1),
    Release(0, 9, 2): Release(4, 49, 0),
    Release(0, 9, 3): Release(4, 52, 4),
    Release(0, 9, 4): Release(4, 57, 1),
    Release(0, 9, 5): Release(5, 6, 0),
}
LLAMA_FACTORY = Library(
    "llamafactory",
    "llamafactory",
    Release(0, 9, 1),
    Release(0, 9, 5),
    aliases=("llama-factory",),
    caps={"transformers": NEWEST_TRANSFORMERS},
)

MANIFEST = Manifest(
    "llama_factory", (LLAMA_FACTORY,), commands=("llamafactory-cli", "lmf"), recipe_keys=("finetuning_type",)
)
