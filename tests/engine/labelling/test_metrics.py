import numpy as np
import pytest

from coseg_addon.engine.labelling.metrics import score


@pytest.mark.parametrize("seed", range(5))
def test_score_matches_its_definition(seed):
    rng = np.random.default_rng(seed)
    found, truth = rng.integers(-1, 7, 200), rng.choice([-1, 0, 2, 4], 200)
    areas = rng.random(200) * (truth >= 0)
    ious = {
        part: areas[(truth == part) & (found == part)].sum()
        / areas[(truth == part) | (found == part)].sum()
        for part in (0, 2, 4)
    }
    scored = score(found, truth, areas + (truth < 0))
    assert scored.accuracy == pytest.approx(areas[found == truth].sum() / areas.sum())
    assert scored.part_ious == pytest.approx(ious)
    assert scored.iou == pytest.approx(np.mean(list(ious.values())))
    assert scored.part_accuracies[2] == pytest.approx(
        np.average(found == 2, 0, areas * (truth == 2))
    )
