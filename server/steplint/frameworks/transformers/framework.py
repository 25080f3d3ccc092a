"""The plain Trainer."""

from steplint.frameworks.framework import Framework
from steplint.frameworks.recognition import is_trainer_recipe
from steplint.model.declaration import Declaration


class Transformers(Framework):
    def recognises(self, declaration: Declaration) -> bool:
        if declaration.class_name:
            return declaration.class_name.startswith("transformers.")
        return is_trainer_recipe(declaration)


FRAMEWORKS = (Transformers(),)
