from steplint.model.manifest import Library, Manifest
from steplint.model.release import Release

PINNED_TRANSFORMERS = {
    Release(0, 0, 0): Release(4, 51, 3),
    Release(0, 10, 0): Release(4, 52, 3),
    Release(0, 11, 0): Release(4, 53, 1),
    Release(0, 12, 0): Release(4, 55, 2),
    Release(0, 13, 0): Release(4, 57, 6),
    Release(0, 14, 0): Release(5, 0, 0),
    Release(0, 15, 0): Release(5, 3, 0),
    Release(0, 16, 0): Release(5, 5, 0),
    Release(0, 17, 0): Release(5, 9, 0),
    Release(0, 18, 0): Release(5, 14, 1),
    Release(0, 19, 0): Release(5, 16, 1),
    Release(0, 20, 0): Release(5, 17, 0),
    Release(0, 21, 0): Release(5, 20, 1),
}
PINNED_TRL = {
    Release(0, 0, 0): Release(0, 17, 0),
    Release(0, 10, 0): Release(0, 18, 1),
    Release(0, 12, 0): Release(0, 21, 0),
    Release(0, 13, 0): Release(0, 27, 0),
}
AXOLOTL = Library(
    "axolotl",
    "axolotl",
    Release(0, 9, 0),
    Release(0, 21, 0),
    caps={"transformers": PINNED_TRANSFORMERS, "trl": PINNED_TRL},
)

MANIFEST = Manifest("axolotl", (AXOLOTL,), commands=("axolotl",), recipe_keys=("base_model",))
