"""A row of a study that trains and decodes nothing: other rows vote on its words."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from asrkit.errors import AsrkitError, listing
from asrkit.recogniser import Settings


@dataclass(frozen=True)
class CombinedSettings(Settings):
    """``members`` name the systems that vote, and ``voters`` are their settings once those are known."""

    members: tuple[str, ...] = dataclasses.field(kw_only=True)
    voters: tuple[Settings, ...] = dataclasses.field(default=(), kw_only=True)

    @staticmethod
    def read(options: Mapping[str, Any]) -> CombinedSettings:
        """From a system's table."""
        names = options["combine"]
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise AsrkitError('combine is a list of other systems\' names, such as ["mfcc", "plp", "pncc"]')
        if unused := [key for key in options if key != "combine"]:
            raise AsrkitError(f"a combination only counts votes, and takes no {listing(unused)}. Remove that")
        return CombinedSettings(members=tuple(names))

    def describe(self) -> dict[str, Any]:
        return {"combine": list(self.members)}
