from steplint.model.manifest import Classes, Manifest

PACKAGES = ("optimum", "setfit", "adapters", "span_marker", "gliner")

MANIFEST = Manifest("other", classes=tuple(map(Classes, PACKAGES)))
