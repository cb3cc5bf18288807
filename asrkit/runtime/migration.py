"""Stored trees of older formats, rewritten as the current format's. This knows JSON alone, and no class."""

import re
from typing import Any

# Format 1 does not say whose each stage is. These names were asrkit's own, and no plugin could have them.
_FIRST_STAGES = {
    "condition": "alaw bandpass channel gsm lowpass mulaw noise pad resample speed telephone",
    "frontend": "bwe cms cmvn dct deltas energy fe_bwe floor gsm_cepstra gsm_logmel logmel mfcc pitch precomputed "
    "rasta sbr subband subbands vpp vts wiener zvm",
    "weighting": "equal estimated_snr fixed oracle_snr wth",
    "adaptation": "fmllr vts",
}


def from_format_1(node: Any) -> Any:
    """Format 1 names Python classes, keeps an HMM inside its Gaussians, and has a second kind of recogniser."""
    if isinstance(node, list):
        return list(map(from_format_1, node))
    if not isinstance(node, dict) or "array" in node:
        return node
    if "tuple" in node:
        return {"tuple": from_format_1(node["tuple"])}
    if "chain" in node:
        return _record("chain", stages={"tuple": from_format_1(node["chain"])})
    fields = {name: from_format_1(item) for name, item in node["dict" if "dict" in node else "fields"].items()}
    if "dict" in node:
        return {"dict": fields}
    if "stage" in node:
        family, name = node["stage"]
        built_in = name in _FIRST_STAGES.get(family, "").split()
        return _record("stage", family=family, name=name, built_in=built_in, options={"dict": fields}, probe=None)
    if node["class"] in ("Recogniser", "WordRecombiner"):
        bands = [fields.pop("acoustics"), *fields.pop("others", {"tuple": []})["tuple"]]
        models = [_gaussian_model(band["fields"], fields["lexicon"]["fields"]["phones"]) for band in bands]
        model = _record("band_models", bands={"tuple": models}) if len(models) > 1 else models[0]
        return _record("recogniser", model=model, **fields)
    return {"type": re.sub(r"(?<=.)(?=[A-Z])", "_", node["class"]).lower(), "fields": fields}


def _gaussian_model(acoustics: dict[str, Any], phones: list[str]) -> dict[str, Any]:
    def gmm(old: dict[str, Any]) -> dict[str, Any]:
        hmm = _record("hmm", phones=phones, tying=old["tying"], self_loops=old["stay"], exits=old.get("leave"))
        return _record("gmm_hmm", hmm=hmm, streams=old["streams"])

    plain, adaptive = acoustics.pop("model"), acoustics.pop("adaptive")
    speaker_adaptive = adaptive and gmm(adaptive["fields"])
    return _record("gaussian_model", gmm=gmm(plain["fields"]), speaker_adaptive=speaker_adaptive, **acoustics)


def _record(tag: str, /, **fields: Any) -> dict[str, Any]:
    return {"type": tag, "fields": fields}


MIGRATIONS = {1: from_format_1}
