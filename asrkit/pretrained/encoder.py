"""The hidden states of a pretrained speech encoder."""

import functools
import hashlib
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.pretrained.checkpoint import Checkpoint
from asrkit.pretrained.running import RecentArrays, by_windows, inference, loaded_once

_WAVEFORM_MODELS = "wav2vec2", "wav2vec2-conformer", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat"

# Fitting pca, training and tuning each ask for the same audio's states. This holds about an hour of a base model's.
_recent = RecentArrays(512 << 20)


@dataclass(frozen=True)
class Shape:
    """An encoder's samples for each frame, its columns and its Transformer layers."""

    hop: int
    width: int
    layers: int


def encoder_shape(checkpoint: Checkpoint) -> Shape:
    """From the model's configuration alone."""
    config, kind = checkpoint.config, checkpoint.config.get("model_type")
    with suppress(KeyError):
        if kind == "whisper":
            return Shape(2 * checkpoint.preprocessor["hop_length"], config["d_model"], config["encoder_layers"])
        if kind in _WAVEFORM_MODELS:
            return Shape(math.prod(config["conv_stride"]), config["hidden_size"], config["num_hidden_layers"])
    own_code = ", which asks to run its own code. asrkit runs none" * ("auto_map" in config)
    raise AsrkitError(
        f"the model {checkpoint.name} is of the type {kind}{own_code}. The encoders that ssl knows are whisper, "
        f"{', '.join(_WAVEFORM_MODELS)}. Load another in a stage of your own"
    )


def hidden_states(checkpoint: Checkpoint, layer: int, samples: np.ndarray) -> np.ndarray:
    """(frames, columns) after ``layer`` Transformer layers, for samples at the model's rate."""
    shape = encoder_shape(checkpoint)
    if len(samples) < shape.hop:
        return np.empty((0, shape.width), np.float32)
    key = checkpoint, layer, hashlib.sha256(np.ascontiguousarray(samples).data).digest()
    network = functools.partial(_states, checkpoint, layer)
    return _recent.fetch(key, lambda: by_windows(network, samples, checkpoint.rate, shape.hop))


class _Reached(Exception):
    """Carries the wanted states out of the network, so that its later layers are not run."""


def _stop(module: Any, arguments: tuple[Any, ...]) -> None:
    raise _Reached(arguments[0])


@loaded_once
def _encoder(checkpoint: Checkpoint, layer: int) -> tuple[Any, Any]:
    if checkpoint.config["model_type"] == "whisper":
        network = stack = checkpoint.load_network("AutoModel", "encoder.").encoder
    else:
        network = checkpoint.load_network("AutoModel")
        network.adapter, stack = None, network.encoder  # An adapter would lower the frame rate after the last layer.
    if layer < len(stack.layers):
        del stack.layers[layer + 1 :]
        stack.layers[layer].register_forward_pre_hook(_stop)
    return checkpoint.load("AutoFeatureExtractor"), network


def _states(checkpoint: Checkpoint, layer: int, samples: np.ndarray) -> np.ndarray:
    extractor, network = _encoder(checkpoint, layer)
    with inference():
        inputs = extractor(samples, sampling_rate=checkpoint.rate, return_tensors="pt")
        try:
            states = network(inputs[network.main_input_name]).last_hidden_state
        except _Reached as reached:
            states = reached.args[0]
    return states[0].numpy()
