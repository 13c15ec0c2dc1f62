"""Edits of one part, on a sheet of squares."""

import numpy as np
import pytest

from coseg_addon.engine import Mesh
from coseg_addon.engine.labelling.editing import FaceGraph

SIDE = 24
ROWS, COLUMNS = np.divmod(np.arange(SIDE**2), SIDE)
HALVES = (COLUMNS >= SIDE // 2) * 1


@pytest.fixture(scope="module")
def sheet():
    y, x = np.mgrid[: SIDE + 1, : SIDE + 1].reshape(2, -1) / SIDE
    first = (ROWS * (SIDE + 1) + COLUMNS)[:, None]
    triangles = (first + np.array([0, 1, SIDE + 2, 0, SIDE + 2, SIDE + 1])).reshape(-1, 3)
    return FaceGraph(Mesh(np.c_[x, y * (1 + y), 0 * x], triangles, np.arange(SIDE**2).repeat(2)))


def test_growing_and_shrinking_move_the_border_by_a_face(sheet):
    assert (sheet.grown(HALVES, 1) == (COLUMNS >= SIDE // 2 - 1)).all()
    assert (sheet.shrunk(HALVES, 1) == (COLUMNS > SIDE // 2)).all()


def test_smoothing_takes_off_teeth_and_leaves_a_straight_border(sheet):
    toothed = HALVES | ((COLUMNS == SIDE // 2 - 1) & (ROWS % 4 == 1))
    assert (sheet.smoothed(toothed, 1) == HALVES).all()
    assert (sheet.smoothed(HALVES, 1) == HALVES).all()


def test_only_the_parts_own_specks_and_holes_go(sheet):
    labels, clean = HALVES.copy(), HALVES.copy()
    labels[[3 * SIDE + 3, 5 * SIDE + 20, 9 * SIDE + 3]] = 1, 0, 2
    clean[9 * SIDE + 3] = 2
    assert (sheet.without_specks(labels, 1) == clean).all()


@pytest.mark.parametrize("face", np.random.default_rng(0).integers(SIDE**2, size=5))
def test_a_face_is_mirrored_across_the_plane_of_symmetry(sheet, face):
    found = sheet.mirrored(np.arange(SIDE**2) == face)
    assert set(np.flatnonzero(found)) == {face, ROWS[face] * SIDE + SIDE - 1 - COLUMNS[face]}
