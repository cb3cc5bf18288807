"""Feature files: our own, other programs', and faulty ones."""

import os
import pickle
import random
import shutil
import struct
import subprocess

import numpy as np
import pytest

from asrkit import AsrkitError, feature_corpus, read_features, score, write_features
from asrkit.conditions import degrade
from asrkit.corpus import check_disjoint, load_corpus
from asrkit.corpus.features import reading as feature_reading
from asrkit.corpus.features.matrices import htk_bytes, kaldi_bytes
from asrkit.corpus.features.source import stored_features

RANDOM = np.random.default_rng(0)
FEATURES = {
    name: RANDOM.normal(3, 5, (frames, 4)).astype("f4") for name, frames in {"007": 30, "NA": 1, "é": 9}.items()
}

needs_kaldi = pytest.mark.skipif(not shutil.which("copy-feats"), reason="needs Kaldi's copy-feats on the PATH")


def assert_same(found, expected=FEATURES, tolerance=0.0):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=0, atol=tolerance, strict=True)


@pytest.mark.parametrize("form", ["npy", "kaldi", "htk"])
def test_what_is_written_reads_back_with_or_without_its_index(tmp_path, form):
    write_features(FEATURES, tmp_path / "my out", form)
    assert_same(read_features(tmp_path / "my out"))
    (tmp_path / "my out/feats.scp").unlink()
    assert_same(read_features(tmp_path / "my out" / ("feats.ark" * (form == "kaldi"))))


def test_ids_that_are_unsafe_as_file_names_stay_apart_and_inside(tmp_path):
    features = {name: np.full((2, 1), k, "f4") for k, name in enumerate(["../a", "A", "a", "c:1[0:0]", "x" * 300, "."])}
    write_features(features, tmp_path / "out")
    assert_same(read_features(tmp_path / "out"), features)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_failed_write_leaves_nothing_and_nothing_is_overwritten(tmp_path):
    with pytest.raises(AsrkitError, match=r"features of z have NaN.* frame 1"):
        write_features(FEATURES | {"z": [[0.0], [np.nan]]}, tmp_path / "out", "kaldi")
    assert not list(tmp_path.iterdir())
    write_features(FEATURES, tmp_path / "out")
    with pytest.raises(AsrkitError, match="already exists"):
        write_features(FEATURES, tmp_path / "out")


def test_other_ways_to_save_matrices(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", **{k: np.asfortranarray(v, ">f8") for k, v in FEATURES.items()})
    assert_same(read_features(tmp_path / "a.npz"))
    rows = {name: "\r\n".join(" ".join(map(str, row)) for row in values) for name, values in FEATURES.items()}
    (tmp_path / "a.ark").write_text("\ufeff" + "".join(f"{k}  [\r\n{v} ]\r\n\r\n" for k, v in rows.items()), "utf-8")
    assert_same(read_features(tmp_path / "a.ark"))
    (tmp_path / "a.mfc").write_bytes(struct.pack("<iihh", 9, 100_000, 16, 6) + FEATURES["é"].astype("<f4").tobytes())
    (tmp_path / "a.scp").write_text("\ufeffa.mfc\r\n\r\npart\ta.mfc[2:4,1:2]\r\nall a.mfc[:,0:0]\r\n", "utf-8")
    whole = FEATURES["é"]
    assert_same(read_features(tmp_path / "a.scp"), {"a": whole, "part": whole[2:5, 1:3], "all": whole[:, :1]})


def test_htks_own_compressed_deltas_follow_from_its_statics(real_data):
    [values] = read_features(real_data / "formats/htk/sample14.mfc").values()
    statics = values[:, :13]
    assert values.shape == (511, 26) and np.abs(statics).max() > 20
    expected = (statics[3:-1] - statics[1:-3] + 2 * (statics[4:] - statics[:-4])) / 10
    np.testing.assert_allclose(values[2:-2, 13:], expected, atol=0.002)


def test_kaldis_own_compressed_archive(real_data):
    corpus = load_corpus(real_data / "formats/kaldi/feats.scp")
    values = stored_features(corpus[0].load())
    assert (len(corpus), values.shape, corpus.durations()[0]) == (3, (1987, 13), 19.87) and corpus[0].words
    assert values.sum(dtype=float) == pytest.approx(40853.29, rel=1e-5)  # Of the text that copy-feats gives.


@needs_kaldi
@pytest.mark.parametrize("method", [None, 2, 3, 5])
def test_kaldi_reads_ours_and_we_read_its(tmp_path, method):
    def copy(*arguments):
        subprocess.run(["copy-feats", *arguments], cwd=tmp_path, check=True, capture_output=True)

    write_features(FEATURES, tmp_path / "ours", "kaldi" if method else "htk")
    options = ["--compress", f"--compression-method={method}"] if method else ["--htk-in"]
    copy(*options, "scp:ours/feats.scp", "ark,scp:its.ark,its.scp")
    copy("scp:its.scp", "ark,t:text.ark")
    assert_same(read_features(tmp_path / "its.scp"), read_features(tmp_path / "text.ark"), 1e-5)
    assert_same(read_features(tmp_path / "its.ark"), FEATURES, 0.1 if method else 0)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_no_command_or_pickle_is_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.scp").write_text("a mkdir ran |\n")
    (tmp_path / "a.ark").write_bytes(b"a PKL" + pickle.dumps(MakesAFolder()))
    np.save("a.npy", np.array([[MakesAFolder()]]))
    np.savez("a.npz", a=np.array([[MakesAFolder()]]))
    for suffix, message in {
        "scp": "line 1: commands are never",
        "ark": "pickle",
        "npy": "object",
        "npz": "object",
    }.items():
        with pytest.raises(AsrkitError, match=message):
            read_features(f"a.{suffix}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.ark", b"", "holds no features"),
        ("a.ark", b"a [ 1 ]\na [ 2 ]\n", "duplicate id 'a'"),
        ("a.ark", b"a [ 1 2\n 3 ]\n", "number of columns changed"),
        ("a.ark", b"a [ 1 inf ]\n", "features of a in .*a.ark have NaN, infinity"),
        ("a.ark", b"a \0BFV \4\1\0\0\0\0\0\0\0", "not a matrix"),
        ("a.ark", b"a \0BFM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f", "at 'a', it is cut short"),
        ("a.ark", b"a " + kaldi_bytes(np.zeros((1, 4097))), "4097 columns, and the most is 4096"),
        ("a.htk", htk_bytes(FEATURES["007"], 0.01)[:-4], "not a whole"),
        ("a.htk", struct.pack(">iihh", 1, 625, 2, 0) + bytes(2), "WAVEFORM"),
        ("a.scp", b"a absent.ark:3\n", "line 1: cannot read the features .*absent.ark"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_by_name(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(AsrkitError, match=message):
        read_features(tmp_path / name)


def test_an_npz_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(feature_reading, "MOST_UNPACKED_BYTES", 10_000)
    np.savez_compressed(tmp_path / "a.npz", a=np.zeros((1000, 10)))
    with pytest.raises(AsrkitError, match="unpacks to more"):
        read_features(tmp_path / "a.npz")


@pytest.mark.parametrize("name", ["a.ark", "a.npy", "a.npz", "a.htk", "a.scp"])
def test_damage_gives_finite_features_or_our_own_error(tmp_path, name):
    small = FEATURES["é"][:3]
    compressed = b"\0BCM " + struct.pack("<ffii4H", 0, 1, 3, 1, 0, 9, 99, 999) + b"abc"
    (tmp_path / "a.ark").write_bytes(b"a " + kaldi_bytes(small) + b"b " + compressed + b"c [\n 1 2\n 3 4 ]\n")
    (tmp_path / "a.htk").write_bytes(struct.pack(">iihh4f2h", 5, 100_000, 4, 0o2006, 1, 2, 3, 4, 5, 6))
    (tmp_path / "a.scp").write_text("a a.ark:2[0:1,1:2]\nb a.htk\n")
    np.save(tmp_path / "a.npy", small)
    np.savez_compressed(tmp_path / "a.npz", a=small)
    assert read_features(tmp_path / name)
    generator, whole = random.Random(0), (tmp_path / name).read_bytes()
    for _ in range(300):
        data, place = bytearray(whole), generator.randrange(len(whole))
        data[place : place + generator.choice([0, 1, 1, 1, 999])] = generator.choices(b"\0\1\x7f\xff []:,9(-")
        (tmp_path / name).write_bytes(data)
        try:
            assert all(np.isfinite(each).all() and each.ndim == 2 for each in read_features(tmp_path / name).values())
        except AsrkitError as error:
            assert str(tmp_path) in str(error)


def test_features_and_transcripts_make_a_corpus(tmp_path):
    corpus = feature_corpus(FEATURES, {"007": "one two", "NA": ["NA"], "é": 3}, dict.fromkeys(FEATURES, "s"))
    write_features(FEATURES, tmp_path / "out", "kaldi", corpus=corpus)
    for path in (tmp_path / "out", tmp_path / "out/feats.scp", tmp_path / "out/feats.ark"):
        loaded = load_corpus(path)
        assert loaded.fingerprint() == corpus.fingerprint()
        assert loaded.transcripts() == {"007": ("one", "two"), "NA": ("NA",), "é": ("3",)}
        assert score(path, corpus).errors == 0
    assert feature_corpus(FEATURES | {"NA": FEATURES["NA"] + 1}).fingerprint() != feature_corpus(FEATURES).fingerprint()


def test_what_a_corpus_of_features_refuses(tmp_path):
    corpus = feature_corpus(FEATURES)
    check_disjoint(corpus, feature_corpus({"other": FEATURES["é"] + 1}))
    with pytest.raises(AsrkitError, match=r"copy \(as é\)"):
        check_disjoint(corpus, feature_corpus({"copy": FEATURES["é"]}))
    with pytest.raises(AsrkitError, match="no condition can be applied"):
        degrade(corpus, "noise('white', snr=10)")
    with pytest.raises(AsrkitError, match="1 transcripts have no features: lost"):
        feature_corpus(FEATURES, {"lost": "one"})
    with pytest.raises(AsrkitError, match=r"features of a are float64 of shape \(5,\)"):
        feature_corpus({"a": np.zeros(5)})


def test_an_archive_that_is_rewritten_while_in_use_is_noticed(tmp_path):
    write_features(FEATURES, tmp_path / "out", "kaldi")
    corpus = load_corpus(tmp_path / "out")
    os.utime(tmp_path / "out/feats.ark", (0, 0))
    with pytest.raises(AsrkitError, match="changed while it was in use"):
        corpus[0].load()
