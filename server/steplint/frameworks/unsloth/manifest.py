from steplint.model.manifest import Classes, Library, Manifest
from steplint.model.release import Release

CAPS = {"transformers": {Release(2026, 10, 0): Release(5, 17, 0)}}
UNSLOTH = Library("unsloth", "unsloth", Release(2025, 1, 0), Release(2026, 10, 9), caps=CAPS)

MANIFEST = Manifest("unsloth", (UNSLOTH,), (Classes("unsloth"),), patches=("trl",))
