from steplint.model.manifest import Classes, Library, Manifest
from steplint.model.release import Release

# As the wheels of these releases require.
CAPS = {
    "transformers": {
        Release(2025, 11, 4): Release(4, 57, 2),
        Release(2026, 1, 4): Release(4, 57, 6),
        Release(2026, 3, 3): Release(5, 2, 0),
        Release(2026, 6, 1): Release(5, 5, 0),
        Release(2026, 10, 0): Release(5, 17, 0),
    },
    "trl": {
        Release(2025, 11, 4): Release(0, 24, 0),
        Release(2026, 10, 0): Release(1, 13, 0),
        Release(2026, 10, 9): Release(1, 15, 0),
    },
}
UNSLOTH = Library("unsloth", "unsloth", Release(2025, 1, 0), Release(2026, 10, 9), caps=CAPS)

MANIFEST = Manifest("unsloth", (UNSLOTH,), (Classes("unsloth"),), patches=("trl",))
