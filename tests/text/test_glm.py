import os
import random
import shutil
import subprocess

import pytest

from asrkit import AsrkitError, score
from asrkit.text import normaliser
from asrkit.text.glm import read_glm

RULES = """;; A test.
* name "test"
* case_sensitive = 'F'
UM => %HESITATION / [ ] __ [ ] ;; a filler
GONNA => GOING TO / [ ] __ [ ]
Falkner => Faulkner / [William ] __
COLOUR => COLOR
COLOURFUL => NEVER
;; INPUT_DEPENDENT_APPLICATION = "ctm"
[HE'S] => [{HE IS / HE HAS}] / [ ] __ [ ]
[A B] => [NEVER] / [ ] __ [ ]
"""


@pytest.fixture
def glm(tmp_path):
    (tmp_path / "test.glm").write_text(RULES)
    return tmp_path / "test.glm"


def test_the_first_rule_that_matches_in_its_context_wins(glm):
    text = "um um drum (gonna) william falkner falkner colourful he's"
    expected = "%HESITATION %HESITATION drum (GOING) (TO) william Faulkner falkner COLORful he's"
    assert read_glm(glm).apply(text) == normaliser(f"glm('{glm}')")(text) == expected
    assert read_glm(glm, ["ctm"]).apply("he's") == "{HE IS / HE HAS}"


def test_each_side_of_a_score_gets_its_own_rules(glm, cli, tmp_path):
    (tmp_path / "ref.stm").write_text("call A ann 0 9 he has (um) going to a b\n")
    words = "he's", "gonna", "a", "b"
    (tmp_path / "hyp.ctm").write_text("".join(f"call A {n}.0 0.5 {word}\n" for n, word in enumerate(words)))
    sides = tmp_path / "ref.stm", tmp_path / "hyp.ctm"
    assert (score(*sides).errors, score(*sides, glm=glm).errors) == (4, 0)
    assert "mapped by test.glm" in cli("score", *sides, "--glm", glm).out
    with pytest.raises(AsrkitError, match="use --glm"):
        score(*sides, normalise=f"glm('{glm}')")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (";;\nA = B\n", "line 2: this is not a GLM rule"),
        (";;\n", "no rules"),
        ("A => B / [ ] __ [ ] C", "line 1: write the context"),
    ],
)
def test_mistakes(text, message, glm):
    glm.write_text(text)
    with pytest.raises(AsrkitError, match=message):
        read_glm(glm)


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's scoring toolkit: apt install sctk")
@pytest.mark.parametrize("seed", range(3))
def test_random_rules_agree_with_csrfilt(seed, glm):
    generator = random.Random(seed)

    def string(least, most):
        return "".join(generator.choices("ABCab  ", k=generator.randint(least, most)))

    rules = [
        f"[{'ABC'[n % 3]}{string(0, 2)}] => [{string(1, 4)}] / [{string(0, 1)}] __ [{string(0, 2)}]" for n in range(20)
    ]
    glm.write_text(f";;\n* case_sensitive = '{'TFF'[seed]}'\n" + "\n".join(rules) + "\n")
    lines = [" ".join(f"A{string(0, 30)}".split()) for _ in range(50)]
    folder = subprocess.run(["sctk", "path"], capture_output=True, text=True).stdout.strip()
    theirs = subprocess.run(
        ["csrfilt.sh", "-i", "trn", glm],
        input="".join(f"{line} (s-1)\n" for line in lines),
        env={**os.environ, "PATH": folder + os.pathsep + os.environ["PATH"]},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    ours = [read_glm(glm).apply(line).upper() for line in lines]
    assert ours == [" ".join(line.upper().removesuffix("(S-1)").split()) for line in theirs.splitlines()]
    assert ours != [line.upper() for line in lines]
