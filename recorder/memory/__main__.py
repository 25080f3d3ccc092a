"""Runs a recording's cases again on this GPU, with the libraries that are installed, and rewrites it."""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import datasets
import tokenizers
import torch
import transformers

from recorder.memory.cases import ENCODERS, MODELS, Case, draw, rows, script

LIBRARIES = ("transformers", "trl", "peft")


def save_model(name: str, folder: Path) -> None:
    """With random weights, and a tokenizer that makes a token of each word."""
    config = transformers.AutoConfig.for_model(**MODELS[name], decoder_start_token_id=0, pad_token_id=0)
    kind = transformers.AutoModelForCausalLM
    if config.model_type in (*ENCODERS, "t5"):
        kind = transformers.AutoModelForPreTraining
    with torch.device("cuda"):
        kind.from_config(config, dtype=torch.bfloat16).save_pretrained(folder / name)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"<pad>": 0, "</s>": 1, "?": 2, "a": 3}, "?"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    names = {"pad_token": "<pad>", "eos_token": "</s>", "model_input_names": ["input_ids", "attention_mask"]}
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, **names).save_pretrained(folder / name)


def train(case: Case) -> Case:
    limit, names = case["limit_gib"] * 2**30, {}
    torch.cuda.set_per_process_memory_fraction(limit / torch.cuda.mem_get_info()[1])
    try:
        exec(script(case), names)
    except torch.OutOfMemoryError:
        if torch.cuda.mem_get_info()[0] < limit - torch.cuda.memory_reserved():
            raise  # the other cases had filled the GPU
        return {"out_of_memory": True}
    trained = (each.numel() for each in names["trainer"].model.parameters() if each.requires_grad)
    saved = sum(path.stat().st_size for path in Path("out").glob("checkpoint-3/*"))
    return {
        "peak_memory": torch.cuda.max_memory_allocated(),
        "reserved": torch.cuda.max_memory_reserved(),
        "trainable_parameters": sum(trained),
        **({"checkpoint_size": saved} if saved else {}),
    }


def observe(case: Case, models: Path) -> Case | None:
    transformers.logging.set_verbosity_error()
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("models").symlink_to(models)
        Path("rows.jsonl").write_text(rows(case))
        try:
            return case | {"versions": {name: version(name) for name in LIBRARIES}, "observed": train(case)}
        except Exception as error:
            print(f"A case of {case['model']} is left out: {error!r:.200}", file=sys.stderr)
            return None


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recorder.memory", description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument(
        "--draw", nargs=2, type=int, metavar=("FIRST", "END"), help="record new, numbered cases instead"
    )
    parser.add_argument("--jobs", type=int, default=1, help="cases that share the GPU")
    options = parser.parse_args()
    if options.draw:
        cases = [draw(number) for number in range(*options.draw)]
    else:
        cases = [json.loads(line) for line in options.recording.read_text(encoding="utf-8").splitlines()]
    # Each case gets a process of its own, so that none holds another's memory.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["peft", "transformers.trainer", "datasets", "__main__"])
    with tempfile.TemporaryDirectory() as name, context.Pool(options.jobs, maxtasksperchild=1) as pool:
        models = Path(name)
        pool.starmap(save_model, {(case["model"], models) for case in cases}, chunksize=1)
        waiting = [pool.apply_async(observe, (case, models)) for case in cases]
        with options.recording.open("w", encoding="utf-8") as out:
            for row in filter(None, (each.get() for each in waiting)):
                print(json.dumps(row, separators=(",", ":")), file=out, flush=True)


if __name__ == "__main__":
    main()
