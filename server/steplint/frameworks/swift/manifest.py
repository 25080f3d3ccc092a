from steplint.model.manifest import Classes, Library, Manifest
from steplint.model.release import Release

NEWEST_TRANSFORMERS = {
    Release(0, 0, 0): Release(4, 50),
    Release(3, 3, 0): Release(4, 52),
    Release(3, 7, 0): Release(4, 55),
    Release(3, 9, 0): Release(4, 57),
    Release(4, 0, 0): Release(5, 2),
    Release(4, 5, 0): Release(5, 16),
    Release(4, 6, 0): Release(5, 19),
}
NEWEST_TRL = {
    Release(0, 0, 0): Release(0, 16, 1),
    Release(3, 4, 0): Release(0, 17, 0),
    Release(3, 5, 0): Release(0, 19, 1),
    Release(3, 7, 0): Release(0, 20, 0),
    Release(3, 12, 0): Release(0, 24, 0),
    Release(4, 6, 0): Release(0, 29),
}
SWIFT = Library(
    "ms-swift",
    "swift",
    Release(3, 2, 0),
    Release(4, 6, 0),
    {2: 6, 3: 12},
    aliases=("swift",),
    caps={"transformers": NEWEST_TRANSFORMERS, "trl": NEWEST_TRL},
)

CLASSES = Classes("swift", arguments=("TrainArguments", "SftArguments", "RLHFArguments", "PretrainArguments"))
MANIFEST = Manifest("swift", (SWIFT,), (CLASSES,), commands=("swift", "megatron"))
