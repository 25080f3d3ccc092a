"""The frameworks that steplint knows. Each module is imported when it is first needed."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from steplint.frameworks.framework import Framework, Invocation
from steplint.model.declaration import Declaration
from steplint.model.launch import Launch
from steplint.model.run import Run

ANY = "any package"

# Module, class, and the package that its users' code imports, if there is one.
# The first that recognises a run has it, so a framework stands before those that it builds on.
FRAMEWORKS = (
    ("unsloth.framework", "Unsloth", "unsloth"),
    ("own_loop", "SwiftMegatron", None),
    ("swift.framework", "Swift", "swift"),
    ("own_loop", "LlamaFactoryV1", None),
    ("llama_factory.framework", "LlamaFactory", None),
    ("axolotl.framework", "Axolotl", None),
    ("own_loop", "Megatron", None),
    ("sentence_transformers.framework", "SentenceTransformers", "sentence_transformers"),
    ("trl.framework", "Trl", "trl"),
    ("transformers.framework", "Transformers", "transformers"),
    ("own_loop", "OtherLibrary", ANY),
)


def framework_of(declaration: Declaration) -> Framework | None:
    """None for what is not a training run."""
    candidates = _frameworks(_packages(declaration))
    return next((framework for framework in candidates if framework.recognises(declaration)), None)


def framework_for(run: Run) -> Framework:
    """The one that planned `run`. Its name would not tell, since ms-swift has two."""
    return framework_of(run.declaration) or _framework("transformers.framework", "Transformers")


def invocation_of(launch: Launch) -> tuple[Framework, Invocation] | None:
    for framework in _frameworks(None):
        if invocation := framework.invocation(launch):
            return framework, invocation
    return None


def _packages(declaration: Declaration) -> set[str] | None:
    """Those that its code uses; None when there is no code."""
    if declaration.class_name is None:
        return None
    names = (declaration.class_name, declaration.trainer.class_name if declaration.trainer else ANY)
    return {ANY, *declaration.imports, *(name.partition(".")[0] for name in names)}


def _frameworks(packages: set[str] | None) -> Iterator[Framework]:
    for module, name, package in FRAMEWORKS:
        if packages is None or package in packages:
            yield _framework(module, name)


@cache
def _framework(module: str, name: str) -> Framework:
    framework: Framework = getattr(import_module(f"steplint.frameworks.{module}"), name)()
    return framework
