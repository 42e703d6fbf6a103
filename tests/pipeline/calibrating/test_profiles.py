"""What `calibrate` makes of a network's cosines, and the file that keeps it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from facelearn.models.projection import unit
from facelearn.pipeline.calibrating.fitting import Cosines, crowding_of, moved
from facelearn.pipeline.frontends.deep.front_end import DeepSpace
from facelearn.pipeline.frontends.deep.profiles import SHIPPED, Profile

RELEASED = Path(__file__).parents[2] / "released" / "embedder.calibration.json"
VECTORS = unit(np.random.default_rng(0).normal(size=(400, 128)).astype(np.float32))


@pytest.mark.parametrize(("people", "are_enough"), [(199, False), (200, True)])
def test_crowding_is_measured_on_enough_people_and_never_taken_over_from_another_network(people, are_enough, tmp_path):
    known, crowding = Profile.read(SHIPPED), crowding_of(VECTORS, (np.arange(400) % people).astype(str))
    moved(known, Cosines(known.own, *known.strangers, 0), crowding).write(tmp_path / "own.json")
    gate = Profile.read(tmp_path / "own.json").gate
    assert gate == replace(known.gate, crowding=crowding)
    assert (gate.crowding is not None) == are_enough


def test_a_released_calibration_keeps_its_thresholds_and_no_stored_vector_is_void():
    released, shipped = Profile.read(RELEASED), Profile.read(SHIPPED)
    assert released.gate == shipped.gate.without_crowding()
    assert DeepSpace.of(released).id == DeepSpace.of(shipped).id


@pytest.mark.parametrize("axes", [[], [[0.1] * 127], [[0.1] * 128, [0.1]], [[float("nan")] * 128]])
def test_a_file_whose_crowding_does_not_fit_its_vectors_is_refused(axes, tmp_path):
    profile = json.loads(SHIPPED.read_text())
    profile["gate"]["crowding"]["axes"] = axes
    (tmp_path / "own.json").write_text(json.dumps(profile))
    with pytest.raises(ValueError, match="is damaged"):
        Profile.read(tmp_path / "own.json")
