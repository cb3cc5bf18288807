"""Bandwidth extension: from telephone speech to wideband features for a recogniser, or to wideband audio."""

from asrkit.frontends.extension.distortion import log_spectral_distortion, mean_distortion
from asrkit.frontends.extension.extender import Extender
from asrkit.frontends.extension.stages import Bwe, FeBwe

__all__ = ["Bwe", "Extender", "FeBwe", "log_spectral_distortion", "mean_distortion"]
