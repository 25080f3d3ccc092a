import sys
from textwrap import dedent

import pytest

# Just enough of transformers for the probe to take hold, so that these tests need no torch.
_LIBRARY = {
    "torch/__init__.py": """
        from types import SimpleNamespace as Namespace
        autograd = Namespace(backward=lambda: None)
        distributed, cuda = Namespace(), Namespace(is_available=lambda: True)
        utils = Namespace(data=Namespace(BatchSampler=None))
    """,
    "transformers/__init__.py": """
        from .trainer import Trainer
        from .training_args import TrainingArguments
        __version__ = "4.57.1"
    """,
    "transformers/training_args.py": """
        class TrainingArguments:
            def __init__(self, output_dir, **given):
                defaults = dict(per_device_train_batch_size=8, num_train_epochs=3, max_steps=-1)
                vars(self).update(defaults, output_dir=output_dir, **given)
                self.__post_init__()

            def __post_init__(self):
                pass
    """,
    "transformers/trainer.py": """
        import os, torch

        class Model:
            modules = parameters = tuple

        class Trainer:
            def __init__(self, args, train_dataset):
                self.model, self.eval_dataset = Model(), None
                self.args, self.train_dataset = args, train_dataset
                os.makedirs(args.output_dir, exist_ok=True)

            def get_train_dataloader(self):
                return range(0, len(self.train_dataset), self.args.per_device_train_batch_size)

            def num_examples(self, loader):
                return len(self.train_dataset)

            def train(self):
                open("trained", "w").close()
    """,
}


@pytest.fixture
def measure(workspace, tmp_path, monkeypatch):
    """Runs `steplint measure` with this Python, and a stand-in for the libraries."""
    library = tmp_path / "site-packages"
    for name, text in _LIBRARY.items():
        (library / name).parent.mkdir(parents=True, exist_ok=True)
        (library / name).write_text(dedent(text))
    monkeypatch.setenv("PYTHONPATH", str(library))
    return lambda *words: workspace.cli("measure", "--python", sys.executable, *(words or ["train.py"]))
