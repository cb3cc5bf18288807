"""Stages and chains in stored files. A stage is stored under the name and options by which users know it."""

import dataclasses
from typing import Any

from asrkit.chain.probe import Probe
from asrkit.chain.stage import Chain, Stage, stage_class
from asrkit.runtime.archive import checked, register, storable


def _fields(stage: Stage) -> dict[str, Any]:
    options = {field.name: getattr(stage, field.name) for field in dataclasses.fields(stage) if field.init}
    name = {"family": stage.family, "name": stage.name, "built_in": stage.built_in()}
    return {**name, "options": options, "probe": stage.probe}


def _stage(fields: dict[str, Any]) -> Stage:
    stage = checked(stage_class(fields["family"], fields["name"], fields["built_in"]), fields["options"])
    return stage.with_probe(fields["probe"]) if fields["probe"] else stage


register(Stage, "stage", _fields, _stage)
storable("chain", "stages")(Chain)
storable("probe", "digest response spread oracle layout")(Probe)
