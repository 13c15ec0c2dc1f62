"""The example in the manual does what it says."""

import re
from pathlib import Path

from figures import centres


def test_the_python_example():
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    heights = centres(names["meshes"]["large"])[:, 2]
    assert set(names["parts"][heights > 14]) == {"head"}
    assert set(names["parts"][heights < 8]) == {"body"}
