"""The frameworks that steplint knows, as plain data that is cheap to import."""

from steplint.frameworks.axolotl.manifest import MANIFEST as AXOLOTL
from steplint.frameworks.llama_factory.manifest import MANIFEST as LLAMA_FACTORY
from steplint.frameworks.megatron.manifest import MANIFEST as MEGATRON
from steplint.frameworks.other.manifest import MANIFEST as OTHER
from steplint.frameworks.sentence_transformers.manifest import MANIFEST as SENTENCE_TRANSFORMERS
from steplint.frameworks.swift.manifest import MANIFEST as SWIFT
from steplint.frameworks.transformers.manifest import MANIFEST as TRANSFORMERS
from steplint.frameworks.trl.manifest import MANIFEST as TRL
from steplint.frameworks.unsloth.manifest import MANIFEST as UNSLOTH
from steplint.model.manifest import Manifests

# The first that recognises a run has it, so a framework stands before those that it builds on.
MANIFESTS = Manifests(
    (UNSLOTH, SWIFT, LLAMA_FACTORY, AXOLOTL, MEGATRON, SENTENCE_TRANSFORMERS, TRL, TRANSFORMERS, OTHER)
)
