"""Fuzzes the reader of `# steplint:` comments, in every language that has them.

Run it with atheris installed: `python fuzz/comments.py -max_total_time=60 -timeout=5`.
"""

import sys

import atheris

with atheris.instrument_imports(include=["steplint.runs", "steplint.syntax", "steplint.model"]):
    from steplint.runs.facts.comments import read_comments
    from steplint.text.source import Document

# Random bytes would never spell a directive, so an input is made of these and free text.
PIECES = (
    *("\n# steplint: ", " # STEP-LINT ", "\r\n", "\r", '"""', "'", " ", ",", "=", " (", " -- ", "İ", "😀"),
    *("examples=", "devices=", "parallel=", "transformers=", "trl=", "ignore[", "]", "ignore-file"),
    *("7,000", "7_000", "4.51", "1e3", "7k", "-1", "?", "²", "9" * 5000, "ddp", "uneven-batches"),
)


def check(data: bytes) -> None:
    fuzzed = atheris.FuzzedDataProvider(data)
    name, text = fuzzed.PickValueInList(["train.py", "recipe.yaml", "run.sh"]), "# steplint: "
    while fuzzed.remaining_bytes():
        noise = fuzzed.ConsumeUnicode(fuzzed.PickValueInList([0, 0, 1, 4]))
        text += fuzzed.PickValueInList(list(PIECES)) + noise
    document = Document.of_text(f"/project/{name}", text)
    comments, problems = read_comments(document)
    spans = [problem.span for problem in problems]
    spans += [edit.span for problem in problems for fix in problem.fixes for edit in fix.edits]
    for comment in comments:
        spans += [comment.span, *comment.written.values(), *comment.ignored.values()]
    source = document.source()
    assert all(0 <= span.column <= span.end_column <= len(source.line(span.line)) for span in spans)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
