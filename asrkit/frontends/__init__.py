"""Front ends: chains of stages that turn audio into features. Each method has its own module."""

from asrkit.frontends.analysis.energy import Energy
from asrkit.frontends.analysis.gfcc import Gfcc
from asrkit.frontends.analysis.gsm_cepstra import GsmCepstra, GsmLogmel
from asrkit.frontends.analysis.mfcc import Dct, Logmel, Mfcc
from asrkit.frontends.analysis.pitch import Pitch
from asrkit.frontends.analysis.plp import AllPole, Plp
from asrkit.frontends.analysis.pncc import MediumTime, Pncc
from asrkit.frontends.analysis.precomputed import Precomputed
from asrkit.frontends.analysis.root import RootDct
from asrkit.frontends.analysis.spectrum import Spectrum
from asrkit.frontends.analysis.ssl import Ssl
from asrkit.frontends.compensation.cepstral_vts import CepstralVts
from asrkit.frontends.compensation.environment import Environment
from asrkit.frontends.compensation.logmel_vts import Enhancer, estimate_environment
from asrkit.frontends.compensation.mismatch import piecewise, taylor
from asrkit.frontends.compensation.splice import Splice
from asrkit.frontends.compensation.vts import Vpp, Vts
from asrkit.frontends.compensation.zvm import Zvm
from asrkit.frontends.data import TrainingData
from asrkit.frontends.enhancement.afe import Afe
from asrkit.frontends.enhancement.gain_rule import GainRule
from asrkit.frontends.enhancement.ideal_mask import IdealMask
from asrkit.frontends.enhancement.logmmse import Logmmse
from asrkit.frontends.enhancement.network import NeuralEnhancer
from asrkit.frontends.enhancement.spectral_subtraction import SpectralSubtraction
from asrkit.frontends.enhancement.wiener import Wiener
from asrkit.frontends.enhancement.wpe import Wpe
from asrkit.frontends.extension import Bwe, Extender, FeBwe, log_spectral_distortion, mean_distortion
from asrkit.frontends.feature_error import nmse
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.fitting import fit_frontend
from asrkit.frontends.frontend import Frontend
from asrkit.frontends.normalisation.arma import Arma
from asrkit.frontends.normalisation.deltas import Deltas
from asrkit.frontends.normalisation.floor import Floor
from asrkit.frontends.normalisation.heq import Heq
from asrkit.frontends.normalisation.mean_variance import Cms, Cmvn
from asrkit.frontends.normalisation.pca import Pca
from asrkit.frontends.normalisation.rasta import Rasta
from asrkit.frontends.normalisation.sbr import Sbr
from asrkit.frontends.normalisation.vtln import Vtln
from asrkit.frontends.stage import FeatureStage
from asrkit.frontends.streams.concatenation import Concatenated
from asrkit.frontends.streams.subbands import Subband, Subbands
from asrkit.frontends.streams.vpp_pncc import VppPncc
from asrkit.frontends.streams.weighting import Equal, EstimatedSnr, Fixed, OracleSnr, Weighting, Wth, stream_weights

__all__ = [
    "Afe",
    "AllPole",
    "Arma",
    "Bwe",
    "CepstralVts",
    "Cms",
    "Cmvn",
    "Concatenated",
    "Dct",
    "Deltas",
    "Energy",
    "Enhancer",
    "Environment",
    "Equal",
    "EstimatedSnr",
    "Extender",
    "FeBwe",
    "FeatureStage",
    "Features",
    "Fixed",
    "Floor",
    "Frontend",
    "GainRule",
    "Gfcc",
    "GsmCepstra",
    "GsmLogmel",
    "Heq",
    "IdealMask",
    "Layout",
    "Logmel",
    "Logmmse",
    "MediumTime",
    "Mfcc",
    "NeuralEnhancer",
    "OracleSnr",
    "Pca",
    "Pitch",
    "Plp",
    "Pncc",
    "Precomputed",
    "Rasta",
    "RootDct",
    "Sbr",
    "SpectralSubtraction",
    "Spectrum",
    "Splice",
    "Ssl",
    "Subband",
    "Subbands",
    "TrainingData",
    "Vpp",
    "VppPncc",
    "Vtln",
    "Vts",
    "Weighting",
    "Wiener",
    "Wpe",
    "Wth",
    "Zvm",
    "estimate_environment",
    "fit_frontend",
    "log_spectral_distortion",
    "mean_distortion",
    "nmse",
    "piecewise",
    "stream_weights",
    "taylor",
]
