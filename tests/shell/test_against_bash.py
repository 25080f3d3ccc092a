"""Generated scripts are really run by bash, with a `python` that only prints its words."""

import random
import shutil
import subprocess
from typing import get_args

import pytest

from steplint.host.disk import Disk
from steplint.launch.commands import find_launches
from steplint.shell.builtins import MODELLED, PURE, UNMODELLED
from steplint.shell.interpreter import CONTROL, HANDLERS
from steplint.shell.pieces import Script
from steplint.syntax.shell import tree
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


class Hostile(Generator):
    """Adds what has no model, or only part of one. Bash alone sees the files under `elsewhere`."""

    def number(self, depth):
        if self.random.random() < 0.7:
            return super().number(depth)
        return self.fill(
            depth,
            *("${LIST[2]:-§N}", "$#", "${1:-§N}", "${NEW:-§N}", "${#NEW}", "${NEW[1]:-3}", "$(pick)"),
            *("$(echo {a..c} | wc -w)", "$(echo {1,{2,3}} | wc -w)", "$(echo ../elsewhere/* | wc -w)"),
            *(
                "$({ echo 1; } > /dev/null; echo 2)",
                "$(echo 3 >&1)",
                "$(echo -n -e 4)",
                "${#BASH_REMATCH[1]}",
            ),
            *("$(seq 3 | { read X; read Y; echo $Y; })", "$(seq 3 | while read X; do :; done; echo 1)"),
            *("$(bash -c 'echo ${§V:-9}')", "${#WORD}", "$(echo $WORD | tr -cd A | wc -c)", "${EMPTY-§N}"),
            *("$(set -- $GPUS; echo $#)", "$((SECONDS > 50))", "${SIZES[small]}"),
        )

    def statement(self, depth):
        if self.random.random() < 0.5:
            return super().statement(depth)
        return self.fill(
            max(depth, 1),
            *("source ../elsewhere/model_profile.sh", ". ../elsewhere/module.env; §V=§N; tune", "NEW+=§N"),
            *("declare -u WORD; WORD=aA", "declare -l WORD=AAa", "declare -n R=§V; R=§N", "declare -i §V"),
            *("declare -i §V; §V=2+3", "declare -i §V; read §V <<< 1+1", "[ -d / ] && declare -i A; A=1+1"),
            *("shopt -s nocasematch; [[ $WORD == A* ]] && §V=§N", "shopt -s lastpipe; echo 5 | read §V"),
            *(
                "shopt -s extglob\nWORD=${WORD##+(a)}",
                "set +B; LIST=({1..3} 4)",
                "set -x 7 8 2> /dev/null; set +x",
            ),
            *("shopt -s expand_aliases; alias bump='§V=6'\nbump", "set -a; §V=§N; set +a", "set -f 5 6"),
            *("trap '§V=8' DEBUG", "trap '§V=1' ERR; false", "trap 'echo bye' EXIT", "LIST=({a..c} 1)"),
            *("command export §V=§N", "builtin read §V <<< §N", "TIMEFORMAT=; time §V=§N", "\\declare §V=§N"),
            *("export $(cat ../elsewhere/pairs)", "$(cat ../elsewhere/verb) §V=§N", "printf -v §V %d §N"),
            *(
                'printf -v "$(cat ../elsewhere/name)" 5',
                "printf -v 'LIST[1]' 5",
                "mapfile -t LIST < <(seq 4)",
            ),
            *(
                'eval "§V=1; $(cat ../elsewhere/pairs)"',
                "read -r A B <<< ' 4 5 '",
                "IFS=, read A _ B <<< 1,,3",
            ),
            *("if §T; then pick() { echo 5; }; else pick() { echo 6; }; fi", "( pick() { echo 7; } )"),
            *(
                "f() { §T && local A; A=§N; }; f",
                "f() { local B=1; declare -g B=§N; }; f",
                "unset 'LIST[0]'; LIST+=(1 2)",
            ),
            *("f() { local C=1; g; B=$C; }; g() { unset C; }; f", "unset EMPTY", "SECONDS=99", "LIST[5]=§N"),
            *("case §N in 1|2|3) §S;& [4-6]) §S;;& *) §S;; esac", "case 1 in 1) A=1;& 2) A=2;; esac"),
            *(
                "cd /no/such/folder 2> /dev/null || §V=§N",
                "rm missing 2> /dev/null && §V=§N",
                "shift 9 || §V=§N",
            ),
            *(
                "select §V in 4 5; do break; done <<< 2 2> /dev/null",
                "[[ abc =~ a(.*) ]]",
                "GPUS=0,,2; IFS=,",
            ),
            *(
                "IFS=$'\\n'",
                "IFS=$(cat ../elsewhere/verb)x",
                "getopts a: O -a 4; §V=$OPTARG",
                "declare -a LIST",
            ),
            *(
                "while read X; do §V=$X; done < <(seq 3)",
                ": ${LIST[4]:=§N}",
                "SIZES[$(cat ../elsewhere/name)]=2",
            ),
            *("LIST=(../elsewhere/m* 1)", "§T && export §V", "declare -A SIZES; SIZES+=([small]=§N)"),
        )

    def script(self):
        return "WORD=aab\npick() { echo 2; }\n" + super().script()


ELSEWHERE = {
    "model_profile.sh": "B=11 NEW=(12 13)",
    "module.env": "C=14; tune() { A=15 B=15 C=15; }",
    "pairs": "A=16 NEW=17",
    "verb": "export",
    "name": "C",
}


def has_bash_4():
    return shutil.which("bash") and not subprocess.run(["bash", "-c", "declare -A a"]).returncode


needs_bash = pytest.mark.skipif(not has_bash_4(), reason="needs bash 4 or later")


class NoFiles(Disk):
    def is_file(self, path):
        return False


def compare(script, folder):
    """Whether every word is known; None if bash itself has an objection."""
    run = subprocess.run(
        ["bash", "-c", STAND_IN + script], cwd=folder, capture_output=True, text=True, input=""
    )
    if run.stderr.strip() or "\x1f" not in run.stdout:
        return None
    real = run.stdout.split("\x1f")[1:-1]
    (launch,) = find_launches(
        Script.of(Document.of_text(str(folder / "run.sh"), script).source()), NoFiles(), ()
    )
    words = [word.value.value for word in launch.words]
    assert all(word in (None, seen) for word, seen in zip(words[:6], real, strict=False)), script
    assert None in words or words == real, script
    return None not in words


@needs_bash
@pytest.mark.parametrize(("generator", "least_known"), [(Generator, 0.5), (Hostile, 0.02)])
def test_words_are_those_of_bash_or_unknown(workspace, generator, least_known):
    for name, text in ELSEWHERE.items():
        workspace.save(f"elsewhere/{name}", text)
    folder = workspace.save("work/train.py", "").root / "work"
    known = [compare(generator(seed).script(), folder) for seed in range(SCRIPTS)]
    assert known.count(None) < SCRIPTS * 0.5
    assert known.count(True) > SCRIPTS * least_known


@needs_bash
def test_every_builtin_is_modelled_pure_or_makes_the_rest_unknown():
    builtins = subprocess.run(["bash", "-c", "compgen -b"], capture_output=True, text=True).stdout.split()
    assert set(builtins) <= {*MODELLED, *CONTROL, *PURE, *UNMODELLED}


def test_every_kind_of_node_has_a_handler_or_the_fallback():
    nodes = {kind for kind in vars(tree).values() if isinstance(kind, type) and issubclass(kind, tuple)}
    assert set(get_args(tree.Command)) == HANDLERS.keys()
    # A part of a word that `Expander` does not know is unknown.
    assert nodes - HANDLERS.keys() == {*get_args(tree.Part), tree.RawWord, tree.Assignment}
