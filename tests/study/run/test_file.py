import random

import pytest

from asrkit import AsrkitError
from asrkit.study.run.file import read_study

DATA = '[data]\ntrain = "a"\ntest = "b"\n'
EXAMPLE = f"""measures = ["wer", "cer"]
seeds = 2
{DATA}
[recogniser]
mixtures = 2

[systems]
mfcc = "mfcc | deltas"
multi = {{ frontend = "mfcc | deltas", train_on = ["", "noise('white', snr=15)"], mixtures = 8 }}

[conditions]
clean = ""
white = "noise('white', snr=[20, 10])"  # a list sweeps
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "study.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_study(tmp_path / "study.toml")

    return read


def test_systems_override_the_shared_settings(read, tmp_path):
    study = read(EXAMPLE)
    assert [(each.value.mixtures, len(each.value.train_on)) for each in study.systems.values()] == [(2, 1), (8, 2)]
    assert list(study.conditions) == ["clean", "white snr=20", "white snr=10"]
    assert (study.seeds, study.error_rates, study.data.train) == ([0, 1], ["wer", "cer"], tmp_path / "a")


@pytest.mark.parametrize(
    ("entry", "names"),
    [
        ('"mfcc(cepstra=[10, 12]) | deltas"', ["s cepstra=10", "s cepstra=12"]),
        ("{ mixtures = [1, 4] }", ["s mixtures=1", "s mixtures=4"]),
        ('{ adapt = ["", "fmllr"] }', ["s adapt=none", "s adapt=fmllr"]),
        ('{ train_on = ["", "noise(snr=[20, 5])"] }', ["s snr=20", "s snr=5"]),
        ('{ train_on = ["noise(band=(300, 900))"] }', ["s"]),
        ('{ train_on = "noise(snr=[1])", tune_on = "noise(snr=[2])" }', ["s train_on.snr=1 tune_on.snr=2"]),
    ],
)
def test_sweeps_name_their_rows(read, entry, names):
    systems = read(f"{DATA}[systems]\ns = {entry}").systems
    assert list(systems) == names
    assert len({str(each.value.describe()) for each in systems.values()}) == len(names)


def test_an_empty_text_takes_back_a_shared_setting(read):
    assert read(DATA + '[recogniser]\nstates = 3\n[systems]\ns = { states = "" }').systems["s"].value.states is None


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + EXAMPLE.encode(),
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace("\n", "\r"),
        EXAMPLE.replace(" ", "\N{NO-BREAK SPACE}"),
        EXAMPLE.replace(" = ", "\t=\t").replace("\n", " \n\n\t"),
        EXAMPLE.replace('"wer"', '"WER"').rstrip(),
    ],
)
def test_files_as_editors_save_them(read, saved):
    clean, other = read(EXAMPLE), read(saved)
    assert (other.systems, other.conditions, other.data) == (clean.systems, clean.conditions, clean.data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EXAMPLE.encode("utf-16"), "Save the file as UTF-8"),
        (EXAMPLE.replace('"a"', "“a”"), "line 4.*straight quotes"),
        (EXAMPLE + 'clean = "gsm"', "Give each name once"),
        (EXAMPLE + "seeds = 3", r"seeds has ended up in \[conditions\]"),
        (EXAMPLE.replace("[systems]", "[sytems]"), "did you mean 'systems'"),
        (EXAMPLE.replace("mixtures = 2", "mixture = 2"), "did you mean 'mixtures'"),
        (EXAMPLE.replace("deltas", "delta"), r"\[systems\] mfcc: .*did you mean 'deltas'"),
        (EXAMPLE.replace("snr=[", "sn=["), r"\[conditions\] white: .*did you mean 'snr'"),
        (EXAMPLE.replace('"cer"', '"cre"'), "unknown measure 'cre'"),
        (EXAMPLE.replace("[20, 10]", "[20, 20]"), "white snr=20 more than once"),
        (EXAMPLE.replace("mixtures = 8", "mixtures = []"), "one or more values"),
        (EXAMPLE.replace("seeds = 2", "seeds = 0"), "seeds is a count"),
        (EXAMPLE.replace("seeds = 2", "seeds = 10_000_000_000"), "at most 5000 cells"),
        (EXAMPLE.replace("seeds = 2", "seeds = 1000"), "at most 5000 cells"),
        (EXAMPLE.replace('"a"', r'"data\train"'), "with / between folders"),
        (DATA + "folds = 1", "from 2 up"),
        ('plugins = "absent.py"\n' + DATA, "cannot read .*absent.py"),
        ("", "no training corpus"),
        ("a = " + "[" * 5000, "nested too deeply|not valid TOML"),
        ("#" * 300_000, "at most 200,000 bytes"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(AsrkitError, match=f"study.toml.*({message})"):
        read(text)


def test_any_edit_gives_a_study_or_our_error(read):
    dice, outcomes = random.Random(0), set()
    values = ["1", "-1", "nan", "true", '""', '"x"', "[]", "[[1]]", '[1, "a"]', "{}", "{ a = 1 }", "2020-01-01", "[{}]"]
    keys = [
        "frontend",
        "train_on",
        "adapt",
        "lexicon",
        "grammar",
        "units",
        "beam",
        "dev",
        "folds",
        "prepare",
        "plugins",
    ]
    for _ in range(300):
        lines = EXAMPLE.splitlines()
        at = dice.randrange(len(lines))
        lines[at] = f"{dice.choice([lines[at].partition(' =')[0], *dice.sample(keys, 2)])} = {dice.choice(values)}"
        try:
            outcomes.add(bool(read("\n".join(lines))))
        except AsrkitError:
            outcomes.add(False)
    assert outcomes == {True, False}
