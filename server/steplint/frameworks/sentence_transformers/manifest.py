from steplint.model.manifest import Classes, Library, Manifest
from steplint.model.release import Release

SENTENCE_TRANSFORMERS = Library(
    "sentence-transformers",
    "sentence_transformers",
    Release(3, 0, 0),
    Release(6, 3, 0),
    {2: 7, 3: 4, 4: 1, 5: 7},
    caps={"transformers": {Release(3, 0, 0): Release(4, 57), Release(5, 2, 0): None}},
)

CLASSES = Classes("sentence_transformers", enums=("BatchSamplers", "MultiDatasetBatchSamplers"))
MANIFEST = Manifest("sentence_transformers", (SENTENCE_TRANSFORMERS,), (CLASSES,))
