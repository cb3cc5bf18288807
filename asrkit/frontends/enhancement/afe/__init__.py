"""The advanced front end of ETSI ES 202 050. Within this package, samples are at 8 kHz and have full scale 32768."""

from asrkit.frontends.enhancement.afe.stage import Afe

__all__ = ["Afe"]
