"""A module's run is completed by the code that calls into it."""


def test_the_caller_may_name_only_a_function_that_uses_the_one_with_the_arguments(workspace):
    workspace.write("""
        from transformers import Trainer, TrainingArguments
        def build(rows):
            return Trainer(args=TrainingArguments("out"), train_dataset=rows)
        def fit(rows):
            build(rows).train()
        #- main.py
        from train import fit
        fit(list(range(80)))
    """)
    assert workspace.run()["total_steps"]["value"] == 30
