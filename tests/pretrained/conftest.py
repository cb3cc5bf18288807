import json

import pytest

from asrkit.errors import AsrkitError
from asrkit.pretrained.checkpoint import Checkpoint
from tests.study.conftest import few_digits, study  # noqa: F401

LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *"EFGHINORSTUVWXZ"]


@pytest.fixture(scope="session")
def transformers():
    return pytest.importorskip("transformers", reason="needs the extra neural")


@pytest.fixture(scope="session")
def save_model(transformers):
    """Saves a tiny random model of wav2vec 2.0's kind, with a frame every 20 ms, and returns its folder."""
    import torch

    def save(folder, kind="Wav2Vec2ForCTC", seed=0, **options):
        model = getattr(transformers, kind)
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 1, "intermediate_size": 16}
        sizes |= {"conv_dim": (8, 8), "conv_stride": (20, 16), "conv_kernel": (40, 19), "vocab_size": len(LETTERS)}
        sizes |= {"num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 1}
        torch.manual_seed(seed)
        model(model.config_class(**sizes | options)).save_pretrained(folder)
        (folder / "vocab.json").write_text(json.dumps({letter: index for index, letter in enumerate(LETTERS)}))
        tokenizer = transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json")
        transformers.Wav2Vec2Processor(transformers.Wav2Vec2FeatureExtractor(), tokenizer).save_pretrained(folder)
        return folder

    return save


@pytest.fixture(scope="session")
def tiny(save_model, tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def spectral(transformers, tmp_path_factory):
    """A tiny random model of Whisper's kind. It starts from a spectrum, so its states still tell words apart."""
    import torch

    folder = tmp_path_factory.mktemp("spectral")
    sizes = {"d_model": 32, "num_mel_bins": 20, "max_source_positions": 100, "max_target_positions": 4, "init_std": 0.1}
    for part in "encoder", "decoder":
        sizes |= {f"{part}_layers": 1, f"{part}_attention_heads": 1, f"{part}_ffn_dim": 4}
    torch.manual_seed(0)
    network = transformers.WhisperModel(transformers.WhisperConfig(**sizes))
    network.encoder.embed_positions.weight.data.zero_()
    network.save_pretrained(folder)
    transformers.WhisperFeatureExtractor(feature_size=20, chunk_length=2).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def from_hub(transformers, tmp_path_factory):
    """Returns a real model's name once its weights are here, and otherwise skips the test."""
    from huggingface_hub import hf_hub_download

    def fetch(name):
        try:
            hf_hub_download(
                name, "model.safetensors", revision=Checkpoint.find(name, None, tmp_path_factory.getbasetemp()).revision
            )
        except (AsrkitError, OSError) as error:
            pytest.skip(f"{name} cannot be downloaded: {error}")
        return name

    return fetch
