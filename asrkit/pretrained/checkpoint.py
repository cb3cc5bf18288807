"""One revision of a model, on the Hugging Face hub or in a folder. Only data is read from it, and never code."""

import functools
import json
import logging
import re
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from asrkit.errors import AsrkitError, listing
from asrkit.pretrained.running import quiet_transformers
from asrkit.runtime.cache import fingerprint

_PACKAGES = "torch", "transformers"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_CONTENTS = {".json", ".txt", ".model", ".safetensors", ".bin"}
_UNUSED = "masked_spec_embed"  # It hides frames in training, and published models often lack it.


def require_extra() -> None:
    """Refuse to go on without the ``neural`` extra. Nothing is imported."""
    if missing := [name for name in _PACKAGES if not find_spec(name)]:
        raise AsrkitError(
            f"this needs {' and '.join(missing)}, from asrkit's 'neural' extra. Run: pip install '.[neural]' in a "
            "checkout, or: pip install torch transformers. docs/pretrained.md says how to leave out the GPU libraries"
        )


@dataclass(frozen=True)
class Checkpoint:
    """A hub's ``owner/name`` with a commit, or a folder's absolute path with a hash of its files."""

    name: str
    revision: str

    @staticmethod
    def find(name: str, revision: str | None, folder: Path) -> Checkpoint:
        """The model as it is today, or at a ``revision``. A folder, relative to ``folder``, comes before the hub."""
        require_extra()
        path = folder / Path(name).expanduser()
        if path.is_dir():
            found = Checkpoint(str(path.resolve()), _folder_revision(path))
            return Checkpoint(found.name, revision or found.revision).verified()
        if not _HUB_NAME.fullmatch(name):
            raise AsrkitError(f"the model {name} is not a folder (looked for {path}), nor a hub's owner/name")
        return Checkpoint(name, _download(name, "config.json", revision).parent.name)

    @property
    def is_folder(self) -> bool:
        return not _HUB_NAME.fullmatch(self.name)

    def files(self) -> list[Path]:
        """Those of a folder."""
        return _contents(Path(self.name)) if self.is_folder else []

    def fingerprint_parts(self) -> list[str]:
        """The revision, and the versions of the libraries that run it."""
        require_extra()
        return [self.revision, "" if self.is_folder else self.name, *map(_version, _PACKAGES)]

    def verified(self) -> Checkpoint:
        """This checkpoint, unless its folder has other contents."""
        if self.is_folder and (found := _folder_revision(Path(self.name))) != self.revision:
            raise AsrkitError(
                f"the model in {self.name} has changed: its revision is {found}, and not {self.revision}. "
                "Put the earlier files back, or train again"
            )
        return self

    @functools.cached_property
    def config(self) -> dict[str, Any]:
        """Its ``config.json``, which is read without PyTorch."""
        return self._json("config.json")

    @functools.cached_property
    def preprocessor(self) -> dict[str, Any]:
        """The settings of its feature extractor, which Transformers saves in either of two files."""
        try:
            return self._json("preprocessor_config.json")
        except AsrkitError as error:
            try:
                return self._json("processor_config.json")["feature_extractor"]
            except AsrkitError, KeyError:
                raise error from None

    @property
    def rate(self) -> int:
        """The sample rate that it was trained on."""
        return self.preprocessor.get("sampling_rate", 16000)

    def load_network(self, kind: str, part: str = "") -> Any:
        """A network, as :meth:`load` gives it, in float32. No weight under ``part`` may be missing."""
        if not self.is_folder:
            logging.getLogger(__name__).info("Loading %s, which is downloaded the first time", self.name)
        network, report = self.load(kind, weights_only=True, dtype="float32", output_loading_info=True)
        if missing := sorted(key for key in report["missing_keys"] if key.startswith(part) and _UNUSED not in key):
            raise AsrkitError(
                f"the model {self.name} has no weights for {listing(missing, 3)}, so its output would be random. "
                "To transcribe, a model must have been fine-tuned for that"
            )
        return network.eval()

    def load(self, kind: str, **options: Any) -> Any:
        """What one of Transformers' ``Auto`` classes makes of it, such as ``"AutoTokenizer"``."""
        require_extra()
        self.verified()
        import transformers

        revision = {} if self.is_folder else {"revision": self.revision}
        try:
            with quiet_transformers:
                loader = getattr(transformers, kind)
                return loader.from_pretrained(self.name, trust_remote_code=False, **revision, **options)
        except Exception as error:  # Each library under it has its own errors for a damaged or unsafe file.
            if "trust_remote_code" in str(error) or "weights_only" in str(error):
                raise AsrkitError(
                    f"the model {self.name} asks to run its own code, or its weights hold more than numbers. asrkit "
                    "runs no code from a model. If you trust it, load it in a plugin of your own"
                ) from None
            raise AsrkitError(f"cannot load the model {self.name}: {_first_line(error)}") from None

    def _json(self, file: str) -> dict[str, Any]:
        path = Path(self.name, file) if self.is_folder else _download(self.name, file, self.revision)
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise AsrkitError(f"cannot read {file} of the model {self.name}: {_first_line(error)}") from None


@functools.cache
def _download(name: str, file: str, revision: str | None) -> Path:
    """Once for each process, so that a study keeps to one commit. The hub's cache names the file's folder for it."""
    require_extra()
    from huggingface_hub import constants, hf_hub_download

    # Some sites set a timeout of years to mean none, which overflows the client's wait for a connection.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # Those of the HTTP client come through as they are.
        raise AsrkitError(
            f"cannot download {file} of the model {name}, and there is no such folder. Check the name and the "
            f"connection, or give the folder of a copy. The hub's client says: {_first_line(error)}"
        ) from None


def _folder_revision(folder: Path) -> str:
    if not (folder / "config.json").is_file():
        raise AsrkitError(f"there is no model in {folder}: it has no config.json. Give the folder of save_pretrained")
    return str(fingerprint({file.name: file for file in _contents(folder)}))


def _contents(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*") if file.suffix in _CONTENTS and file.is_file())


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


_version = functools.cache(version)
