"""The runs to record: drawn with a fixed seed, and a few chosen to be refused."""

from random import Random
from typing import Any

from recorder.frameworks.projects import Case

BATCH, ACCUMULATION = "per_device_train_batch_size", "gradient_accumulation_steps"
Version = tuple[int, ...]


def supervised(version: Version) -> list[Case]:
    draw = Random(1)
    kinds = [("SFT", "text")] * 2 + [("DPO", "pair")] * 2 + [("KTO", "pair"), ("KTO", "labelled")]
    cases = [
        _case(data, [draw.randint(9, 30)], _trainer_arguments(draw, batch=(2, 3, 4)), processes, kind=kind)
        for processes, chosen in ((1, [*kinds, ("Reward", "pair"), ("ORPO", "pair")]), (2, kinds[:4]))
        for kind, data in chosen
    ]
    for case in cases:
        if case["kind"] == "ORPO" and version >= (0, 29):
            case["module"] = "trl.experimental.orpo"
    cases.append(_case("text", [40], {"packing": True, "max_length": 16, BATCH: 2}, kind="SFT"))
    cases.append(_case("labelled", [8], {BATCH: 1}, kind="KTO"))
    if version >= (1, 8):
        for entries, more in (
            ([{}, {}], {"test_split_size": 0.07}),
            ([{"fraction": 3}, {"fraction": 1}], {}),
        ):
            arguments = {BATCH: 8, "num_train_epochs": 1, **more}
            cases.append(_case("text", [37, 63], arguments, command="sft", entries=entries))
    return cases


def generating(version: Version) -> list[Case]:
    draw, cases = Random(2), []
    for index in range(18):
        arguments: Case = {
            BATCH: draw.choice((2, 3, 4, 4)),
            ACCUMULATION: draw.choice((1, 2, 3, 4)),
            "num_generations": draw.choice((2, 2, 4, 3)),
            "num_train_epochs": draw.choice((1, 2, 1.5)),
            "max_completion_length": 2,
        }
        iterations, steps = draw.choice((1, 1, 2)), draw.choice((None, None, 2, 3))
        if version >= (0, 16):
            arguments["num_iterations"] = iterations
        if version >= (0, 18) and steps:
            arguments.update({"steps_per_generation": steps} if index % 2 else {"generation_batch_size": 12})
        kind = "RLOO" if version >= (0, 22) and index % 6 == 5 else "GRPO"
        cases.append(_case("prompt", [draw.randint(9, 23)], arguments, 1 + (index >= 12), kind=kind))
    valid = {BATCH: 4, "num_generations": 2, "num_train_epochs": 1, "max_completion_length": 2}
    edges: list[Case] = [{"num_generations": 1}, {"eval_strategy": "epoch", "per_device_eval_batch_size": 3}]
    if version < (0, 15):  # it refuses none of these, and cannot evaluate
        return cases
    if version >= (0, 18):
        edges.append({"steps_per_generation": 2, "generation_batch_size": 8})
    return cases + [_case("prompt", [8], {**valid, **edge}, kind="GRPO") for edge in edges]


def trl(version: Version) -> list[Case]:
    """Every case in the releases that most people use; only GRPO's at the other boundaries."""
    return generating(version) + (supervised(version) if version[:2] in ((0, 16), (0, 24), (1, 20)) else [])


def sentence_transformers(version: Version) -> list[Case]:
    draw, cases = Random(3), []
    for index in range(14):
        rows = [draw.randint(13, 50) for _ in range(1 + index % 3)]
        arguments = _trainer_arguments(draw, batch=(2, 3, 4))
        arguments["multi_dataset_batch_sampler"] = draw.choice(("proportional", "round_robin"))
        arguments["batch_sampler"] = "batch_sampler" if index % 4 else "no_duplicates"
        arguments["warmup_ratio"] = 0.1
        cases.append(_case("sentences", rows, arguments, 1 + (index >= 9)))
    return cases


def llama_factory(version: Version) -> list[Case]:
    draw, cases = Random(4), []
    for index in range(8):
        rows = [draw.randint(15, 60) for _ in range(1 + index % 2)]
        arguments = _trainer_arguments(draw) | _some(draw, max_samples=(20, 40), val_size=(0.1, 0.07, 3))
        entries = [_some(draw, num_samples=(None, 25, 70)) for _ in rows]
        cases.append(_case("instruction", rows, arguments, 1 + (index >= 6), entries=entries))
    ranked = {"ranking": True, "columns": {"chosen": "chosen", "rejected": "rejected"}}
    cases.append(_case("ranked", [21], {"stage": "dpo", BATCH: 4}, entries=[ranked]))
    edges: list[Case] = [
        {"stage": "pt", "cutoff_len": 8},
        {"mix_strategy": "interleave_under"},
        {"mix_strategy": "interleave_over"},
        {"val_size": 0.1, "eval_dataset": "data1"},
        {"streaming": True},
        {"streaming": True, "max_steps": 2, "max_samples": 5},
        {"do_eval": True},
    ]
    restarts: list[tuple[Case, int]] = [({}, 4), ({}, 12), ({"overwrite_output_dir": True}, 4)]
    cases += [
        _case("instruction", [30], {"save_steps": 4, **more}, entries=[{}], stopped_at=step)
        for more, step in restarts
    ]
    return cases + [_case("instruction", [30, 11], edge, entries=[{}, {}]) for edge in edges]


def swift(version: Version) -> list[Case]:
    draw, cases = Random(5), []
    for index in range(12):
        rows = [draw.randint(25, 70) for _ in range(1 + index % 2)]
        arguments = _trainer_arguments(draw) | _some(draw, split_dataset_ratio=(0.1, 0.01), save_steps=(3, 4))
        if index % 3 == 0:
            del arguments[ACCUMULATION]
        if version < (4,):  # its checkpointing fails under DDP on a CPU
            arguments["gradient_checkpointing"] = False
        entries = [draw.choice(("", "#23", "#81")) for _ in rows]
        cases.append(_case("chat", rows, arguments, 1 + (index >= 6), entries=entries))
    edges: list[Case] = [
        {"split_dataset_ratio": 0.2, "save_strategy": "no"},
        {"max_epochs": 1},
        {"max_epochs": 2, "save_steps": 3, "split_dataset_ratio": 0.1},
        {"max_epochs": 2, "save_strategy": "epoch", "split_dataset_ratio": 0.1},
        {"max_epochs": 3, "save_steps": 2, "split_dataset_ratio": 0.1},
        {"max_epochs": 3, "save_strategy": "epoch", "split_dataset_ratio": 0.1},
        {"max_epochs": 4, "save_steps": 2},
        {"max_epochs": 1, "max_steps": 7},
        {"warmup_ratio": 0.2, "warmup_steps": 2},
    ]
    resumed = {
        ACCUMULATION: 1,
        BATCH: 4,
        "save_steps": 4,
        "add_version": False,
        "resume_from_checkpoint": "out/checkpoint-4",
    }
    cases.append(_case("chat", [35], resumed, entries=[""], stopped_at=4))
    return cases + [_case("chat", [35], edge, entries=[""]) for edge in edges]


def axolotl(version: Version) -> list[Case]:
    draw, cases = Random(6), []
    for index in range(12):
        rows = [draw.randint(25, 70) for _ in range(1 + index % 2)]
        arguments = {"micro_batch_size": draw.randint(1, 4), ACCUMULATION: draw.randint(1, 4)}
        arguments |= _some(draw, num_epochs=(2, 3), val_set_size=(0.1, 4), saves_per_epoch=(1, 2))
        arguments |= draw.choice(({}, {}, {"warmup_ratio": 0.1}, {"warmup_steps": 0}, {"max_steps": 7}))
        if "val_set_size" in arguments:
            arguments |= draw.choice(({"evals_per_epoch": 2}, {"evals_per_epoch": 1}, {"eval_steps": 5}))
        entries = [_some(draw, shards=(None, 2)) for _ in rows]
        cases.append(_case("instruction", rows, arguments, 1 + (index >= 9), entries=entries))
    resumed = {"micro_batch_size": 4, ACCUMULATION: 1, "save_steps": 4, "auto_resume_from_checkpoints": True}
    cases.append(_case("instruction", [35], resumed, entries=[{}], stopped_at=4))
    edges: list[Case] = [
        {},
        {"batch_size": 8},
        {ACCUMULATION: 1, "batch_size": 8},
        {ACCUMULATION: 1, "micro_batch_size": 1, "num_epochs": 3},
        {ACCUMULATION: 1, "warmup_steps": 3, "warmup_ratio": 0.1},
        {ACCUMULATION: 1, "saves_per_epoch": 2, "save_steps": 3},
        {ACCUMULATION: 1, "val_set_size": 0, "eval_steps": 3},
    ]
    return cases + [
        _case("instruction", [37], {"micro_batch_size": 2, **edge}, entries=[{}]) for edge in edges
    ]


def _case(data: str, rows: list[int], arguments: Case, processes: int = 1, **more: object) -> Case:
    return {**more, "data": data, "rows": rows, "processes": processes, "arguments": arguments}


def _trainer_arguments(draw: Random, batch: tuple[int, ...] = (1, 2, 3, 4)) -> Case:
    sizes = {BATCH: draw.choice(batch), ACCUMULATION: draw.randint(1, 4)}
    return sizes | _some(draw, num_train_epochs=(1, 2, 1.5))


def _some(draw: Random, **choices: tuple[Any, ...]) -> Case:
    """Each argument takes one of its choices, or is left out."""
    drawn = {name: draw.choice((None, *values)) for name, values in choices.items()}
    return {name: value for name, value in drawn.items() if value is not None}
