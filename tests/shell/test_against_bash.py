"""Generated scripts are really run by bash, with a `python` that only prints its words."""

import random
import shutil
import subprocess

import pytest

from steplint.host.files.disk import Disk
from steplint.launch.commands import find_launches
from steplint.text.source import Document

SCRIPTS = 80
NAMES = ("A", "B", "C")
STAND_IN = "python() { printf '%s\\037' \"$@\"; echo; }\n"


class Generator:
    """`[ -d /... ]` is the condition that steplint cannot decide."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def fill(self, depth, *templates):
        text = self.random.choice(templates[: None if depth else 3])
        makers = {"N": self.number, "W": self.word, "T": self.test, "S": self.statement}
        start, *slots = text.split("§")
        return start + "".join(
            (self.random.choice(NAMES) if slot[0] == "V" else makers[slot[0]](max(depth - 1, 0))) + slot[1:]
            for slot in slots
        )

    def number(self, depth):
        return self.fill(
            depth,
            *(str(self.random.randint(1, 9)), "$§V", "${§V}", "${UNSET:-§N}", "${§V:-§N}", "${#LIST[@]}"),
            *("$((§N + §V))", "$((§N * 2 - §N / 3))", "$(( §V > 4 ? §N : §N % 5 ))", "$((-§V / 2 + 20))"),
            *("$(expr §N + §N \\* 2 + 1)", "$(echo §N)", "`echo $§V`", "${#TEXT}", "${NONE-§N}"),
            *("$(echo $GPUS | tr ',' '\\n' | wc -l | tr -d ' ')", "$(twice §N)", "${SIZES[big]}"),
        )

    def word(self, depth):
        return self.fill(
            depth,
            *("§N", "$TEXT", '"$TEXT"', "'$A b'", '"§N x"', "§W§W", "a\\ b", '"${LIST[@]}"', "${LIST[*]}"),
            *('"${LIST[1]}"', "${TEXT%% *}", "${TEXT#* }", "${GPUS//,/ }", "${TEXT:1:3}", '""', "$EMPTY"),
            *('"${EMPTY:+yes}"', "${TEXT:+on §N}", "x{1..3}", "{a,b}.txt", '"$(basename /a/b.c .c)"'),
            *('"${LIST[*]}"', '"${LIST[@]:1}"', "$(seq 1 2 5)", "--flag=§N", "${TEXT^^}", '"a\\"b\\n"'),
            *('"${GPUS%,*}"', '"${GPUS##*,}"', '"${GPUS/,?/x}"', '"${TEXT#"a*"}"', """"${TEXT%' b'}\""""),
        )

    def test(self, depth):
        return self.fill(
            depth,
            *("[ §N -gt §N ]", "[ -d / ]", "[ -d /no/such/folder ]", '[[ "$TEXT" == a* ]]', "(( §V % 2 ))"),
            *(
                '[ -z "$EMPTY" ]',
                '[ -n "$UNSET" ]',
                "! [ §N = §N ]",
                '[[ $GPUS == *"1,"* ]]',
                '[[ $TEXT != "a*" ]]',
                "§T && §T",
                "[[ §N -le 4 || -z $TEXT ]]",
            ),
        )

    def statement(self, depth):
        return self.fill(
            depth,
            *("§V=§N", 'TEXT="$TEXT §N"', "LIST+=(§W)", "export §V=§N", "LIST=(§W §N §W 1)", "TEXT=§W"),
            *("if §T; then §S; else §S; fi", "if §T; then\n§S\nelif §T; then §S; fi", "§T && §S"),
            *("for I in 1 2; do §S; A=$((A + I)); done", "( §S )", "{ §S; §S; }", "§T || §S", "§V=§N true"),
            *("case §N in 1|2|3) §S;; [4-6]) §S;; *) §S;; esac", "((§V += 2)); :", 'let "§V = §V * 2"'),
            *("for ((I = 0; I < 3; I++)); do §T && break; §V=$I; done", "local_only §N", "early §N"),
            *("for I in 5 6; do §T && continue; §V=$I; done", "eval '§V=$((B + 1))'", "TEXT+=§N"),
            *("K=0; while [ $K -lt 3 ]; do K=$((K + 1)); §V=$((§V + K)); done", "set -- §N §N; shift; §V=$1"),
            *(
                'IFS=, read -ra LIST <<< "$GPUS"',
                "echo 1 | §V=§N",
                "export §V=§N §V=§N",
                "§V=§N # $(no) 'comment\n:",
            ),
        )

    def script(self):
        statements = "\n".join(self.statement(3) for _ in range(5))
        words = " \\\n  ".join(f"--w{index} {self.word(2)}" for index in range(5))
        return f"""A=2 B=3 C=7 TEXT="a b" EMPTY= GPUS=0,1,3 LIST=(p "q r")
declare -A SIZES=([small]=1 [big]=8)
twice() {{ echo $(($1 * 2)); }}
local_only() {{ local A=$1; B=$A; }}
early() {{ if [ $1 -gt 4 ]; then C=1; return; fi; C=2; }}
{statements}
python train.py --a "$A" --b "$B" --c "$C" {words}
"""


def has_bash_4():
    return shutil.which("bash") and not subprocess.run(["bash", "-c", "declare -A a"]).returncode


@pytest.mark.skipif(not has_bash_4(), reason="needs bash 4 or later")
def test_words_are_those_of_bash_or_unknown(tmp_path):
    whole = 0
    for seed in range(SCRIPTS):
        script = Generator(seed).script()
        run = subprocess.run(["bash", "-c", STAND_IN + script], cwd=tmp_path, capture_output=True, text=True)
        if run.stderr:
            continue
        real = run.stdout.split("\x1f")[1:-1]
        (launch,) = find_launches(Document.of_text(str(tmp_path / "run.sh"), script).source(), Disk())
        words = [word.value.value for word in launch.words]
        assert all(word in (None, seen) for word, seen in zip(words[:6], real, strict=False)), script
        if None not in words:
            assert words == real, script
            whole += 1
    assert whole > SCRIPTS * 0.5
