from steplint.model.manifest import Manifest

MANIFEST = Manifest("megatron")
