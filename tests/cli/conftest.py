from argparse import Namespace
from contextlib import nullcontext
from dataclasses import dataclass

import pytest

from coseg_addon.cli import main, survey
from mushrooms import SEEDS, write_obj, write_seeds


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture(scope="package")
def warm_pool():
    with survey.start_pool(Namespace(jobs=1, timeout=600)) as pool:
        yield pool


@pytest.fixture
def coseg(warm_pool, monkeypatch, capsys, tmp_path):
    """The command, run in `tmp_path`. Tests share one real worker, since Blender starts slowly."""
    monkeypatch.setattr(survey, "Pool", lambda *_, **__: nullcontext(warm_pool))
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        capsys.readouterr()
        status = main([*command.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert "Traceback" not in err
        assert "unexpected" not in err
        return Run(status, out, err)

    return run


@pytest.fixture
def models(tmp_path):
    """Three mushrooms in `models`, and `seeds.json` for them all."""
    for variant, name in enumerate("abc"):
        write_obj(tmp_path / "models" / f"{name}.obj", variant)
    write_seeds(tmp_path / "seeds.json", dict.fromkeys("abc", SEEDS))
    return tmp_path / "models"
