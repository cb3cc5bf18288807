from asrkit.corpus import load_corpus
from asrkit.language import read_lexicon

OWN = '''"""My corpus."""
from asrkit.corpus import load_corpus

def add_options(parser):
    parser.add_argument("--count", type=int)

def prepare(options, downloads, draft):
    return {"few": load_corpus(options.source)[: options.count]}
'''


def test_a_shipped_corpus_feeds_a_script_of_ones_own(cli, tmp_path):
    assert cli("prepare", "demo", tmp_path / "demo").status == 0
    (tmp_path / "mine.py").write_text(OWN)
    done = cli("prepare", tmp_path / "mine.py", tmp_path / "out", "--source", tmp_path / "demo/dev", "--count", 3)
    assert "few: 3 utterances" in done.err
    assert len(load_corpus(tmp_path / "out/few")[2].load().samples) > 1000


def test_lexicons_are_prepared_too(cli, tmp_path):
    (tmp_path / "words.txt").write_text("hello\n")
    cli("prepare", "english", tmp_path / "english", tmp_path / "words.txt")
    cli("prepare", "digits", tmp_path / "digits")
    assert list(read_lexicon(tmp_path / "english/english.dict").words) == ["hello"]
    assert sorted(path.name for path in (tmp_path / "digits").iterdir()) == ["digits.dict", "digits.jsgf"]


def test_names_are_listed_and_a_wrong_one_is_refused(cli, tmp_path):
    assert "speech_commands" in cli("prepare").out and "librispeech" in cli("recipe").out
    assert "an4" in cli("prepare", "an5", tmp_path / "out").err
    assert "--takes" in cli("prepare", "arabic-digits", "--help").out
    (tmp_path / "empty.py").touch()
    assert "does not define prepare" in cli("prepare", tmp_path / "empty.py", tmp_path / "out").err
    assert not (tmp_path / "out").exists()


def test_a_recipe_is_copied_and_says_how_to_go_on(cli, tmp_path):
    assert "asrkit recipe an4" in cli("recipe", "an4", tmp_path / "an4").out
    assert (tmp_path / "an4/baseline.toml").is_file()
