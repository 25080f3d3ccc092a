import pytest

TRAIN = "python train.py --num_train_epochs 1 --per_device_train_batch_size"


def sizes(workspace, script):
    """`TRAIN` in `script` stands for a command up to its batch size."""
    return workspace.save("run.sh", script.replace("TRAIN", TRAIN)).values("per_device_batch_size", "run.sh")


def only_run(workspace, script):
    return workspace.save("run.sh", script.replace("TRAIN", TRAIN)).run("run.sh")


@pytest.mark.parametrize(
    "script",
    [
        "TRAIN=4",
        "TRAIN \\\n  4 > log 2>&1 &",
        "TRAIN \\\r\n  4\r\n",
        "TRAIN 2 --per-device-train-batch-size 4",
        "TRAIN `# why` 4 | tee log",
        'SIZE=${1:-4}\nTRAIN "$SIZE" "$@"',
        ': "${SIZE:=4}"\nTRAIN $SIZE',
        "EPOCHS=4\nTRAIN $EPOCHS",  # bash's own are EPOCHSECONDS and EPOCHREALTIME
        'if [ -z "$SIZE" ]; then SIZE=4; fi\nTRAIN $SIZE',
        'if [ -n "$1" ]; then SIZE=$1; else SIZE=4; fi\nTRAIN $SIZE',
        "S=4\nwhile [[ $# -gt 0 ]]; do case $1 in -s) S=$2;; esac; shift; done\nTRAIN $S",
        'S=4\nwhile getopts "s:" o; do case $o in s) S=$OPTARG;; esac; done\nTRAIN $S',
        "[ $# -lt 1 ] && { echo usage; exit 1; }\nS=4\nTRAIN $S",
        "S=4\nif [ -f x ]; then S=8; exit; fi\nTRAIN $S",
        'TRAIN $(echo "17 / 4" | bc)',
        "G=0,1,2,3\nTRAIN $(echo $G | awk -F, '{print NF}')",
        "run() { TRAIN $1; }\nrun 4",
        "never_called() { TRAIN 4; }",
        "if false; then TRAIN 4; fi",
        'CMD="TRAIN"\nCMD+=" 4"\n$CMD',
        "S=4\neval 'TRAIN $S'",
        "export S=4\nsrun -N1 --job-name python bash -c 'TRAIN $S'",
        "S=4\nsbatch <<EOF\nTRAIN $S\nEOF",
        "cat <<EOF\nTRAIN 8\nEOF\necho TRAIN 8\n# TRAIN 8\nTRAIN 4",
        "nohup env A=1 time uv run --with x TRAIN 4",
        'S=4\nsource ~/.bashrc\neval "$(conda shell.bash hook)"\nTRAIN $S',
        "set -euo pipefail; IFS=$'\\n\\t'; shopt -s nullglob; S=4; trap 'echo no; exit 1' ERR\nTRAIN $S",
        "while true; do TRAIN 4 && break; done",
        "for f in data/*.json; do TRAIN 4 --train_file $f; done",
        'echo "half typed\nTRAIN 4 --name "x"',
        "X=$(half\nY=${typed\nTRAIN 4",
        "if [ -f x ]; then\nTRAIN 4",
    ],
)
def test_the_value_is_found(workspace, script):
    assert sizes(workspace, script) == [4]


@pytest.mark.parametrize(
    "script",
    [
        "TRAIN $SIZE",
        "TRAIN $1",
        "S=4 TRAIN $S",
        "TRAIN $(cat size.txt)",
        "TRAIN $((4 / 0))",
        "TRAIN $(echo 5/2 | bc -l)",
        "S=4\nread S\nTRAIN $S",
        'S=4\nif [ "$MODE" = big ]; then S=8; fi\nTRAIN $S',
        'S=4\nif [ -n "$BIG" ]; then S=8; fi\nTRAIN $S',
        "case $1 in a) S=4;; *) S=8;; esac\nTRAIN $S",
        "if [ -f x ]; then S=8; fi\nTRAIN ${S:-4}",
        "S=4\nsource missing.sh\nTRAIN $S",
        "S=4\nsource model_profile.sh\nTRAIN $S",
        "S=4\nsource .env\nTRAIN $S",
        "S=4\nexport $(xargs < .env)\nTRAIN $S",
        "source helpers.sh\nS=4\nchoose_size\nTRAIN $S",
        "shopt -s lastpipe\nS=4\necho 8 | read S\nTRAIN $S",
        "S=4\nwhile read x; do TRAIN $S; S=8; done < list",
        "S=4\nf() { [ -f x ] && return; S=8; }\nf\nTRAIN $S",
        "TRAIN 4 $(cat flags)",
        'TRAIN "4',
    ],
)
def test_what_cannot_be_known_is_unknown(workspace, script):
    assert sizes(workspace, script) == [None]


@pytest.mark.parametrize(
    ("script", "size"),
    [
        ("S=1; if [ $S = 1 ]; then N=2; else N=8; fi; if [ $S = 0 ]; then TRAIN $((N * 2)); fi", None),
        ("M=a; case $M in a) N=2;; b) N=8;; esac; case $M in b) TRAIN $N;; esac", None),
        ("N=2; if ((N > 16)); then TRAIN $N; fi", None),
        ("DRY=1; N=8; [ $DRY = 1 ] && N=2; if [ $DRY = 1 ]; then exit; fi; TRAIN $N", None),
        ("S=1; N=2; if [ $S = 1 ]; then N=4; else TRAIN $N; fi", 2),
        ("S=1; N=2; [ $S = 1 ] && RATE=1; if [ $S = 0 ]; then TRAIN $N; fi", 2),
    ],
)
def test_a_command_that_needs_another_setting_lacks_what_that_setting_chose(workspace, script, size):
    assert sizes(workspace, script) == [size]


def test_a_pattern_is_expanded_once(workspace):
    assert sizes(workspace, "N=3; [[ 3 == $((N++)) ]] && TRAIN $N") == [4]


def test_a_slice_of_an_array_of_unknown_length_is_unknown(workspace):
    assert sizes(workspace, 'A=(x 2); [ -f x ] && A=(y 2 4)\nB=("${A[@]:1}" z); TRAIN ${#B[@]}') == [None]


def test_a_sweep_gives_a_run_for_each_value(workspace):
    assert sizes(workspace, "for s in 2 4 4; do for n in {1..2}; do TRAIN $((s * n)); done; done") == [
        2,
        4,
        8,
    ]


def test_a_default_says_what_would_change_it(workspace):
    run = only_run(workspace, "SIZE=${SIZE:-4}\nTRAIN $SIZE")
    assert "unless $SIZE is set" in run["per_device_batch_size"]["origin"]


@pytest.mark.parametrize(
    ("script", "accumulation"),
    [
        ('TRAIN 4 "$@"', 1),
        ("TRAIN 4 ${EXTRA:-}", 1),
        ("TRAIN 4 --model $MODEL", 1),
        ("TRAIN 4 $EXTRA", None),
        ("TRAIN 4 --fp16 $EXTRA_ARGS", None),
        ("TRAIN 4 --gradient_accumulation 2", None),
        ('A=(); [ -f x ] && A+=(--fp16 --seed 1)\nTRAIN 4 "${A[@]}"', 1),
        ('A=""; [ -f x ] && A="$A --gradient_accumulation_steps 2"\nTRAIN 4 $A', None),
        (
            'A="--gradient_accumulation_steps 2"; '
            '[ -f x ] && A="--fp16 --gradient_accumulation_steps=2"\nTRAIN 4 $A',
            2,
        ),
    ],
)
def test_words_that_may_hold_flags(workspace, script, accumulation):
    run = only_run(workspace, script)
    assert (run["per_device_batch_size"]["value"], run["gradient_accumulation_steps"]["value"]) == (
        4,
        accumulation,
    )


def test_sourced_and_child_scripts_are_followed(workspace):
    workspace.save("jobs/settings.sh", "SIZE=2").save("jobs/inner.sh", f"{TRAIN} $1")
    assert sizes(workspace, '. "$(dirname "$0")/jobs/settings.sh"\nbash jobs/inner.sh $((SIZE * 2))') == [4]


@pytest.mark.parametrize(
    ("edit", "size"),
    [
        (":", 4),
        ("cat a.yaml; cp a.yaml out/; sed s/4/8/ a.yaml", 4),
        ("sed -i s/4/8/ a.yaml", None),
        ("sed -i s/4/8/ *.yaml", None),
        ("make_config > ./a.yaml", None),
        ("{ echo a: 1; } > a.yaml", None),
        ("cp other/a.yaml .", None),
        ("dasel put -f a.yaml -v 8 size", None),
        ("python patch.py --out a.yaml", None),
        ("python - <<EOF\nopen('a.yaml', 'w')\nEOF", None),
    ],
)
def test_a_config_that_the_script_rewrites_is_unknown(workspace, edit, size):
    workspace.save("a.yaml", "stage: sft\ndo_train: true\nper_device_train_batch_size: 4")
    assert sizes(workspace, f"{edit}\nllamafactory-cli train a.yaml") == [size]


def test_a_run_stands_where_its_command_starts(workspace):
    assert only_run(workspace, "#!/bin/bash\nA=1 \\\nTRAIN 4")["line"] == 2
    assert only_run(workspace, '#!/bin/bash\nCMD="TRAIN 4"\n\neval $CMD')["line"] == 2


def test_flags_cut_off_by_a_comment_are_reported_and_do_not_count(workspace):
    run = only_run(workspace, "TRAIN 4 \\\n  # --fp16 \\\n  --gradient_accumulation_steps 2")
    assert run["gradient_accumulation_steps"]["value"] == 1
    assert [
        finding["line"] for finding in workspace.findings("run.sh") if "backslash" in finding["message"]
    ] == [3]


def test_no_secret_reaches_the_report(workspace):
    script = """
        export HF_TOKEN=hf_secret; T=hf_secret; [ -f x ] && T=hf_secret2
        KEY=hf_secret TRAIN $T --hub_token $HF_TOKEN --max_steps $(expr $HF_TOKEN + 1) \
            --warmup_steps $((HF_TOKEN / 0))
    """
    assert "secret" not in str(only_run(workspace, script))


@pytest.mark.parametrize(
    "script",
    [
        "f() { f; f; }; f",
        "X=ab; for i in {1..60}; do X=$X$X; done",
        "for a in {1..60}; do for b in {1..60}; do for c in {1..60}; do :; done; done; done",
        "X=X; Y=$((X + 9**9**9)); echo {1..999999}{a,b}",
        "source run.sh; bash run.sh",
        "f() { f() { f() { :; }; }; }; f",  # found by the fuzzer
        "f() { g; f() { g; f() { g; }\nf",
        "E='eval $E'; eval $E",
    ],
)
def test_endless_scripts_end(workspace, script):
    assert 4 in sizes(workspace, f"TRAIN 4\n{script}\n")


def test_deep_nesting_names_the_limit(workspace):
    workspace.save("run.sh", f"{TRAIN} 4\n" + "$(" * 500)
    assert any("nested more than" in finding["message"] for finding in workspace.findings("run.sh"))


@pytest.mark.parametrize(
    ("script", "phrase"),
    [
        ("for seed in {1..33}; do TRAIN 2 --seed $seed; done", "only the first 32 runs of this command"),
        ("TRAIN 2\n" + "a=1\n" * 20_100, "so the rest is not read"),
    ],
    ids=["runs", "effort"],
)
def test_a_limit_says_that_it_was_hit(workspace, script, phrase):
    workspace.save("run.sh", script.replace("TRAIN", "torchrun train.py --per_device_train_batch_size"))
    assert [phrase in finding["message"] for finding in workspace.findings()] == [True]
