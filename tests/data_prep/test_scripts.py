"""Each script, on a miniature of its publisher's download that a local server offers."""

import gzip
import shutil
from dataclasses import replace

import numpy as np
import pytest

from asrkit import language
from asrkit.corpus import check_corpus, load_corpus
from asrkit.preparation.downloads import content_digest
from tests.data_prep.reading import speakers, texts


@pytest.fixture
def fsdd(put, tmp_path, publish_commit):
    for name in "0_ann_0", "7_ann_4", "7_ann_5", "3_bob_49":
        put(tmp_path / "files" / "recordings" / f"{name}.wav")
    publish_commit("fsdd")


def test_fsdd_is_split_by_take_and_downloaded_once(fsdd, prepare, site):
    out = prepare("fsdd", *site.options)
    assert texts(out / "test") == {"ann-0-00": "zero", "ann-7-04": "seven"}
    assert texts(out / "train") == {"ann-7-05": "seven", "bob-3-49": "three"}
    assert len(texts(out / "all")) == 4
    assert texts(prepare("fsdd", *site.options, out="again") / "all") == texts(out / "all")
    assert len(site.requests) == 1


def test_wav_saves_each_utterance_once_and_needs_the_source_no_more(fsdd, prepare, tmp_path):
    original = load_corpus(tmp_path / "files/recordings/3_bob_49.wav")[0].load().samples
    out = prepare("fsdd", "--source", tmp_path / "files", "--wav")
    shutil.rmtree(tmp_path / "files")
    assert len(list(out.rglob("*.wav"))) == 4
    assert np.array_equal(load_corpus(out / "train")[-1].load().samples, original)


def test_a_commit_with_other_files_is_refused_and_not_kept(fsdd, prepare, site, script, monkeypatch, tmp_path):
    monkeypatch.setattr(script("fsdd"), "PUBLISHED", replace(script("fsdd").PUBLISHED, digest="0" * 64))
    with pytest.raises(SystemExit, match="does not hold the expected files"):
        prepare("fsdd", *site.options)
    assert not list(site.downloads.iterdir()) and not (tmp_path / "out").exists()


def test_a_truncated_archive_is_refused(fsdd, prepare, site):
    archive = next(site.folder.rglob("*.zip"))
    archive.write_bytes(archive.read_bytes()[:2000])
    with pytest.raises(SystemExit, match="cannot unpack"):
        prepare("fsdd", *site.options)
    assert not list(site.downloads.iterdir())


def test_a_missing_file_or_a_wrong_checksum_is_refused(prepare, site, script, publish_file, tmp_path):
    with pytest.raises(SystemExit, match=r"cannot download .*data_thchs30.tgz: 404"):
        prepare("thchs30", *site.options)
    publish_file(script("thchs30").PUBLISHED, b"another file")
    with pytest.raises(SystemExit, match="MD5 hash"):
        prepare("thchs30", *site.options)
    assert not list(site.downloads.iterdir()) and not (tmp_path / "out").exists()


def test_a_wrong_source_or_a_used_output_is_refused(fsdd, prepare, put, tmp_path):
    with pytest.raises(SystemExit, match=r"has no etc/an4_train\.fileids"):
        prepare("an4", "--source", tmp_path / "files")
    notes = put(tmp_path / "out" / "notes.txt", "mine")
    with pytest.raises(SystemExit, match="already exists"):
        prepare("fsdd", "--source", tmp_path / "files")
    assert notes.read_text() == "mine"


def test_an4_holds_dev_speakers_out_of_train(put, tmp_path, publish_commit, prepare, site):
    files = tmp_path / "files"
    for split, names in ("train", ["fa", "fb", "fc", "md", "me"]), ("test", ["mz"]):
        put(files / f"etc/an4_{split}.fileids", "".join(f"clstk/{name}/an1-{name}-b\n" for name in names))
        put(files / f"etc/an4_{split}.transcription", "".join(f"<s> GO </s> (an1-{name}-b)\n" for name in names))
        for name in names:
            put(files / f"wav/clstk/{name}/an1-{name}-b.wav")
    put(files / "etc/an4.dic", "GO G OW\n")
    put(files / "etc/an4.lm", "a model")
    publish_commit("an4")
    out = prepare("an4", *site.options)
    assert texts(out / "test") == {"mz-an1-b": "GO"}
    assert (speakers(out / "fit"), speakers(out / "dev")) == (["fa", "fb", "md", "me"], ["fc"])
    assert len(texts(out / "train")) == 5
    assert ((out / "lexicon.txt").read_text(), (out / "lm.arpa").read_text()) == ("GO G OW\n", "a model")


def test_arabic_digits_leave_out_commands_and_later_takes(put, tmp_path, publish_commit, prepare, site):
    for table, speaker in ("train", "01"), ("val", "02"), ("test", "03"):
        rows = [(f"dataset/{w}/{speaker}_NO_{take}.wav", w) for w in ("one", "cancel") for take in ("03", "04")]
        put(tmp_path / f"files/{table}.csv", "file,class\n" + "".join(f"{path},{word}\n" for path, word in rows))
        for path, _ in rows:
            put(tmp_path / "files" / path)
    publish_commit("arabic_digits")
    assert texts(prepare("arabic_digits", *site.options) / "dev") == {"02-one-03": "one"}
    assert len(texts(prepare("arabic_digits", *site.options, "--takes", 10, out="all") / "dev")) == 2


def put_reader(put, folder, speaker):
    put(folder / f"{speaker}/9/{speaker}-9-0000.flac")
    put(folder / f"{speaker}/9/{speaker}-9.trans.txt", f"{speaker}-9-0000 IT'S HERE\n")


def test_librispeech_splits_train_clean_5(put, tmp_path, publish_file, prepare, site, script, monkeypatch):
    for speaker in 19, 226, 1737:
        put_reader(put, tmp_path / "files/LibriSpeech/train-clean-5", speaker)
    module = script("librispeech")
    monkeypatch.setitem(module.PARTS, "train-clean-5", publish_file(module.PARTS["train-clean-5"]))
    monkeypatch.setattr(module, "LM", publish_file(module.LM, gzip.compress(b"a model")))
    monkeypatch.setattr(module, "LEXICON", publish_file(module.LEXICON, b"HERE  HH IY1 R\n"))
    out = prepare("librispeech", *site.options)
    assert [speakers(out / split) for split in ("train", "dev", "test")] == [["19"], ["226"], ["1737"]]
    assert texts(out / "train") == {"19-9-0000": "IT'S HERE"}
    assert (out / "lm.arpa").read_text() == "a model"


def test_librispeech_takes_official_parts_and_the_case_of_a_local_lexicon(put, tmp_path, prepare):
    for speaker, part in enumerate(["train-clean-100", "train-clean-360", "dev-clean", "test-clean"]):
        put_reader(put, tmp_path / "LibriSpeech" / part, speaker)
    local = ["--lm", put(tmp_path / "my.arpa", "mine"), "--lexicon", put(tmp_path / "my.dict", "here HH IY R\n")]
    out = prepare("librispeech", "--source", tmp_path, "--hours", 460, *local)
    assert texts(out / "train") == {"0-9-0000": "it's here", "1-9-0000": "it's here"}
    assert (speakers(out / "dev"), speakers(out / "test")) == (["2"], ["3"])


def test_aishell_keeps_dev_and_test_out_of_the_lm(put, tmp_path, publish_file, prepare, site, script, monkeypatch):
    pytest.importorskip("pypinyin")
    top = tmp_path / "files" / "data_aishell"
    said = {"S1W1": "你好 世界", "S1W2": "今天 下雨", "S2W1": "今天下 雨", "S3W1": "银行"}
    put(top / "transcript/aishell_transcript_v0.8.txt", "".join(f"{key} {text}\n" for key, text in said.items()))
    put(top / "lm_text.txt", "银行\n你们好\n")
    for split, speaker in ("train", "S1"), ("dev", "S2"), ("test", "S3"):
        for number in 1, 2:
            put(tmp_path / speaker / split / speaker / f"{speaker}W{number}.wav")
        shutil.make_archive(top / "wav" / speaker, "gztar", tmp_path / speaker)
    monkeypatch.setattr(script("aishell"), "PUBLISHED", publish_file(script("aishell").PUBLISHED))
    out = prepare("aishell", *site.options)
    assert texts(out / "train") == {"S1W1": "你 好 世 界", "S1W2": "今 天 下 雨"}
    assert (texts(out / "test"), speakers(out / "test")) == ({"S3W1": "银 行"}, ["S3"])
    assert (out / "lm_text.txt").read_text("utf-8") == "你好 世界\n你们好\n"
    lexicon = language.read_lexicon(out / "lexicon.txt")
    assert lexicon.pronunciations("好") == [("h", "ao3")]
    assert not lexicon.missing("今天下雨") and lexicon.missing("银")
    assert "你 好 世" in (out / "lm.arpa").read_text("utf-8") and "天 下" not in (out / "lm.arpa").read_text("utf-8")


def test_thchs30_adds_the_training_pronunciations(put, tmp_path, publish_file, prepare, site, script, monkeypatch):
    top = tmp_path / "files" / "data_thchs30"
    for split, name, words in ("train", "A2_7", "绿 阳春"), ("dev", "A11_10", "绿 烟景"), ("test", "D4_750", "绿 文章"):
        put(top / f"data/{name}.wav")
        put(top / f"data/{name}.wav.trn", f"{words}\nlv4 yang2 chun1\nl v4 ii iang2 ch un1\n")
        put(top / split / f"{name}.wav.trn", f"../data/{name}.wav.trn\n")
        (top / split / f"{name}.wav").symlink_to(f"../data/{name}.wav")
    put(top / "lm_word/word.3gram.lm", "a model")
    put(top / "lm_word/lexicon.txt", "<s> sil\n</s> sil\n文章 uu un2 zh ang1\n")
    monkeypatch.setattr(script("thchs30"), "PUBLISHED", publish_file(script("thchs30").PUBLISHED))
    out = prepare("thchs30", *site.options)
    assert (texts(out / "train"), speakers(out / "dev")) == ({"A02_007": "绿 阳春"}, ["A11"])
    assert (out / "lexicon.txt").read_text("utf-8") == "文章 uu un2 zh ang1\n绿 l v4\n阳春 ii iang2 ch un1\n"


@pytest.mark.parametrize("cased", [str.upper, str.lower])
def test_timit_has_the_standard_splits_and_classes(put, tmp_path, prepare, script, cased):
    phones = "".join(f"{n} {n + 1} {phone}\n" for n, phone in enumerate(["h#", "q", "ax-h", "tcl", "t", "ix"]))
    for folder in "train/dr1/fcjf0", "test/dr1/faks0", "test/dr1/mdab0", "test/dr2/mabw0":
        for sentence in "sa1", "sx127":
            put(tmp_path / cased(f"cd/timit/{folder}/{sentence}.wav"), format="NIST")
            put(tmp_path / cased(f"cd/timit/{folder}/{sentence}.phn"), phones)
    out = prepare("timit", "--source", tmp_path / cased("cd"))
    assert texts(out / "train") == {"fcjf0-sx127": "pau ah pau t ih"}
    assert (speakers(out / "dev"), speakers(out / "test")) == (["faks0"], ["mdab0"])
    assert check_corpus(out / "test", language.read_lexicon(out / "lexicon.txt")).unknown_words == {}
    assert "\\2-grams:" in (out / "lm.arpa").read_text()
    dev, test = set(script("timit").DEV.split()), set(script("timit").CORE_TEST.split())
    assert (len(dev), len(test), dev & test) == (50, 24, set())


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("fsdd", {"train": 2700, "test": 300, "all": 3000}),
        ("an4", {"train": 948, "test": 130, "fit": 857, "dev": 91, "all": 1078}),
        ("arabic_digits", {"train": 540, "dev": 180, "test": 180}),
    ],
)
def test_real_corpora(real_data, prepare, name, sizes):
    out = prepare(name, "--source", real_data / name.replace("_", "-"))
    assert {split: len(texts(out / split)) for split in sizes} == sizes


def test_the_pinned_digest_is_that_of_the_real_fsdd(real_data, script):
    published = script("fsdd").PUBLISHED
    assert content_digest(real_data / "fsdd", published.patterns) == published.digest
