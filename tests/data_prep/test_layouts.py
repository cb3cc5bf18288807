"""Miniatures of corpora that are large, licensed or behind an agreement."""

import gzip

import numpy as np
import pytest
import soundfile

from asrkit.corpus import load_corpus
from tests.data_prep.reading import speakers, texts

WAVE = (3000 * np.sin(np.arange(1600) / 9)).astype(np.int16)


def put_raw(path, order=">"):
    path.parent.mkdir(parents=True, exist_ok=True)
    WAVE.astype(f"{order}i2").tofile(path)


def test_a_corpus_without_a_download_asks_for_a_copy(prepare):
    for name in "timit", "tidigits", "wsj", "aurora2", "common_voice", "voicebank_demand":
        with pytest.raises(SystemExit, match="Give your copy with --source"):
            prepare(name)


def test_common_voice_keeps_stray_quotes_and_refuses_two_languages(prepare, put, tmp_path):
    for split, client in ("train", "a"), ("dev", "b"), ("test", "c"):
        rows = [f'{client * 128}\t{split}_{n}.mp3\t"Well, it is {n}.\t2\t0\t\t\t\t\ten\t\n' for n in (1, 2)]
        header = "client_id\tpath\tsentence\tup_votes\tdown_votes\tage\tgender\taccents\tvariant\tlocale\tsegment\n"
        put(tmp_path / f"cv/en/{split}.tsv", header + "".join(rows))
        (tmp_path / "cv/en/clips").mkdir(exist_ok=True)
        for n in 1, 2:
            soundfile.write(tmp_path / f"cv/en/clips/{split}_{n}.mp3", np.tile(WAVE, 15), 48000)
    out = prepare("common_voice", "--source", tmp_path / "cv")
    assert texts(out / "dev") == {f"{'b' * 16}-dev_{n}": f'"Well, it is {n}.' for n in (1, 2)}
    assert load_corpus(out / "test")[0].load().rate == 16000
    put(tmp_path / "cv/fr/train.tsv", "")
    with pytest.raises(SystemExit, match="2 languages"):
        prepare("common_voice", "--source", tmp_path / "cv", out="other")


def test_speech_commands_follow_the_lists(script, prepare, put, publish_file, site, monkeypatch, tmp_path):
    for name in "yes/0a_nohash_0", "no/0a_nohash_1", "yes/1b_nohash_0", "up/2c_nohash_3", "_background_noise_/tap":
        put(tmp_path / f"files/{name}.wav")
    put(tmp_path / "files/validation_list.txt", "yes/1b_nohash_0.wav\n")
    put(tmp_path / "files/testing_list.txt", "up/2c_nohash_3.wav\n")
    monkeypatch.setattr(script("speech_commands"), "PUBLISHED", publish_file(script("speech_commands").PUBLISHED))
    out = prepare("speech_commands", *site.options)
    assert texts(out / "train") == {"0a-no-1": "no", "0a-yes-0": "yes"}
    assert (speakers(out / "dev"), texts(out / "test")) == (["1b"], {"2c-up-3": "up"})


def test_audiomnist_is_split_by_speaker(prepare, put, publish_commit, site, tmp_path):
    for name in "01/0_01_0", "01/7_01_49", "04/3_04_1", "60/9_60_2":
        put(tmp_path / f"files/data/{name}.wav")
    publish_commit("audiomnist")
    out = prepare("audiomnist", *site.options, "--takes", 10)
    assert [texts(out / split) for split in ("train", "dev", "test")] == [
        {"01-0-00": "zero"},
        {"04-3-01": "three"},
        {"60-9-02": "nine"},
    ]


def test_tedlium_joins_suffixes_and_skips_unscored_segments(prepare, put, tmp_path):
    for split in "train", "dev", "test":
        put(tmp_path / f"ted/legacy/{split}/sph/{split}_2009.sph", format="NIST")
        put(
            tmp_path / f"ted/legacy/{split}/stm/{split}_2009.stm",
            f"{split}_2009 1 inter_segment_gap 0 0.02 <o,,unknown> ignore_time_segment_in_scoring\n"
            f"{split}_2009 1 {split}_2009 0.02 0.08 <o,f0,male> <unk> it 's {{NOISE}} here\n",
        )
    put(tmp_path / "ted/TEDLIUM.152k.dic", "here HH IY R\n")
    out = prepare("tedlium", "--source", tmp_path / "ted")
    assert texts(out / "dev") == {"dev_2009-0000002-0000008": "it's here"}
    assert len(load_corpus(out / "dev")[0].load().samples) == 960


def test_voicebank_pairs_clean_and_noisy_audio_with_one_text(prepare, put, tmp_path):
    for part, name in ("trainset_28spk", "p226_001"), ("testset", "p232_002"):
        put(tmp_path / f"vb/{part}_txt/{name}.txt", "Please call.\n")
        for kind in "clean", "noisy":
            put(tmp_path / f"vb/{kind}_{part}_wav/{name}.wav")
    out = prepare("voicebank_demand", "--source", tmp_path / "vb")
    assert texts(out / "test_noisy") == {"p232_002-noisy": "Please call."}
    assert "noisy_testset_wav" in (out / "test_noisy/wav.scp").read_text()
    assert "clean_trainset" in (out / "train/wav.scp").read_text()


@pytest.mark.parametrize("cased", [str.upper, str.lower])
def test_tidigits_reads_words_from_names(prepare, put, tmp_path, cased):
    for name in "adults/train/man/ae/1zo9a", "adults/test/woman/ak/4b", "children/test/boy/ak/7a":
        put(tmp_path / "ti" / cased(f"data/{name}.wav"), format="NIST")
    out = prepare("tidigits", "--source", tmp_path / "ti")
    assert (texts(out / "train"), speakers(out / "test")) == ({"man_ae-1zo9a": "one zero oh nine"}, ["woman_ak"])
    assert len(speakers(prepare("tidigits", "--source", tmp_path / "ti", "--children", out="all") / "test")) == 2


def test_aurora2_converts_raw_audio_and_refuses_the_wrong_byte_order(prepare, tmp_path):
    for folder in "TRAIN/CLEAN", "TRAIN/CLEAN1", "TRAIN/N2_SNR5", "TESTA/CLEAN1", "TESTC/N1_SNR-5":
        put_raw(tmp_path / f"cd/SPEECHDATA/{folder}/FAK_3Z8A.08")
    out = prepare("aurora2", "--source", tmp_path / "cd")
    assert (len(texts(out / "train_clean")), len(texts(out / "train_multi"))) == (1, 2)
    (utterance,) = load_corpus(out / "testc_n1_snr-5")
    assert (utterance.words, utterance.speaker, utterance.load().rate) == (("three", "zero", "eight"), "fak", 8000)
    assert np.array_equal(utterance.load().samples * 2**15, WAVE)
    with pytest.raises(SystemExit, match="other byte order"):
        prepare("aurora2", "--source", tmp_path / "cd", "--little-endian", out="swapped")


@pytest.fixture
def discs(put, tmp_path):
    top = tmp_path / "wsj"
    indices = {
        "train/tr_s_wv1": ";; a: b\n11_1_1:wsj0/si_tr_s/011/011c0201.wv1\n11_2_1:wsj0/si_tr_s/401/401c0201.wv1\n",
        "test/nvp/si_et_20": "11_14_1:wsj0/si_et_20/440/440c0401\n",
        "test/nvp/si_et_05": "11_14_1: wsj0/si_et_05/440/440c0402\n",
    }
    for name, text in indices.items():
        put(top / f"11-13.1/wsj0/doc/indices/{name}.ndx", text)
    for name in "11-1.1/wsj0/si_tr_s/011/011c0201", "11-14.1/wsj0/si_et_20/440/440c0401":
        put(top / f"{name}.wv1", format="NIST")
    put(top / "11-14.1/WSJ0/SI_ET_05/440/440C0402.WV1", format="NIST")
    put(
        top / "11-4.1/dots/011c0200.dot",
        "[loud_breath] I\\. B\\. M\\. <isn\\'t> . up [door_slam>] 5 \\%PERCENT ~ (011c0201)\n",
    )
    put(top / "11-4.1/dots/440c0400.dot", "First one (440c0401)\nSecond one (440c0402)\n")
    put(top / "11-13.1/wsj0/doc/lng_modl/base_lm/bcb05onp.z", "").write_bytes(gzip.compress(b"a model"))
    return top


def test_wsj_follows_the_indices(prepare, discs):
    out = prepare("wsj", "--source", discs)
    assert texts(out / "train_si84") == {"011c0201": "I. B. M. ISN'T UP 5 PERCENT"}
    assert texts(out / "test_eval92_5k") == {"440c0402": "SECOND ONE"}
    assert (out / "lm.arpa").read_text() == "a model" and not (out / "train_si284").exists()
    (discs / "11-4.1/dots/440c0400.dot").unlink()
    with pytest.raises(SystemExit, match="sentence 440c0401"):
        prepare("wsj", "--source", discs, out="incomplete")


def test_aurora4_takes_its_transcripts_from_wsj(script, prepare, put, discs, tmp_path):
    for split, name in script("aurora4").LISTS.items():
        path = f"devtest_{split[3:]}_16k/440/440c0401.wv1" if split.startswith("dev") else f"{split}/440/440c0402.wv2"
        put(tmp_path / f"aurora/lists/{name}.list", f"{path}\n")
        put_raw(tmp_path / "aurora" / (f"devtest{split[3:]}_16k" if split.startswith("dev") else "") / path)
    twice = "train_multi/440/440c0402.wv2\ntrain_multi/440/440c0402.wv1\n"
    put(tmp_path / "aurora/lists/training_multicondition_16k.list", twice)
    put_raw(tmp_path / "aurora/train_multi/440/440c0402.wv1")
    out = prepare("aurora4", "--source", tmp_path / "aurora", "--wsj", discs)
    assert list(texts(out / "train_multi")) == ["440c0402-train_multi-wv1"]
    assert texts(out / "dev14") == {"440c0401-dev14-wv1": "FIRST ONE"}
    assert np.array_equal(load_corpus(out / "test08")[0].load().samples * 2**15, WAVE)
