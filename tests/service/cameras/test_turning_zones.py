"""Zones stay on the same part of the view when the picture is turned."""

import numpy as np
import pytest

from facelearn.pipeline.tracking.zones import Zone, watched_cells

CORNER = [[0, 0], [0.5, 0], [0.5, 0.25], [0, 0.25]]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, -90])
def test_a_turned_zone_covers_the_pixels_that_it_covered_before(degrees):
    picture, zone = np.zeros((12, 20), np.uint8), Zone("watch", CORNER)
    covered = np.rot90(watched_cells([zone], picture), -degrees // 90)
    assert covered.sum() == 30
    assert (watched_cells([zone.turned(degrees)], covered) == covered).all()


def test_a_cameras_zones_turn_with_it_unless_new_ones_are_given(start):
    api = start(no_workers=True)
    zones = [{"mode": "ignore", "points": CORNER}]
    path = f"/v1/cameras/{api.add_camera(None, zones=zones, rotate=90)}"
    turned = [{"mode": "ignore", "points": [[1, 0], [1, 0.5], [0.75, 0.5], [0.75, 0]]}]
    assert api.patch(path, json={"rotate": 180}).json()["zones"] == turned
    assert api.patch(path, json={"name": "yard"}).json()["zones"] == turned
    assert api.patch(path, json={"rotate": 90}).json()["zones"] == zones
    assert api.patch(path, json={"rotate": 0, "zones": zones}).json()["zones"] == zones
