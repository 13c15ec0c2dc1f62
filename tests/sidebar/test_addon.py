import re
import subprocess
import sys
import tomllib
from pathlib import Path

import bpy
import pytest

from coseg_addon import operators, weights
from coseg_addon.panels import properties
from coseg_addon.scene import settings as stored

ROOT = Path(__file__).parents[2]


def test_a_script_on_the_wheel_that_leaves_the_add_on_registered_exits():
    script = (
        "import bpy, coseg_addon; coseg_addon.register();"
        "bpy.ops.coseg.load_demo(count=1); bpy.ops.coseg.segment()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_enabling_loads_no_numerical_library():
    script = (
        "import sys, bpy, coseg_addon; before = set(sys.modules); coseg_addon.register();"
        "print('loaded', *set(sys.modules) - before)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=300)
    loaded = set(output.split())
    assert "coseg_addon.panels" in loaded
    assert not loaded & {"numpy", "scipy"}


def test_the_manifest_has_the_version_of_the_package():
    manifest = tomllib.loads((ROOT / "coseg_addon/blender_manifest.toml").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert manifest["version"] == project["version"]


def test_the_panels_use_icons_that_this_blender_has():
    """The window test runs on one Blender only, and a missing icon would break a whole panel."""
    known = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items.keys()
    sources = "".join(p.read_text("utf-8") for p in (ROOT / "coseg_addon/panels").glob("*.py"))
    icons = set(re.findall(r'(?:icon ?= ?|eye = )"(\w+)"', sources))
    assert "PINNED" in icons
    assert icons - set(known) == set()


def test_everything_has_a_tooltip(settings):
    names = [cls.bl_idname for cls in operators.CLASSES if issubclass(cls, bpy.types.Operator)]
    things = [getattr(bpy.ops.coseg, name.split(".")[1]).get_rna_type() for name in names]
    for cls in (*stored.CLASSES, *properties.CLASSES):
        shown = (cls.bl_rna.properties[name] for name in cls.__annotations__)
        things += [prop for prop in shown if prop.type != "COLLECTION"]
    things += [item for thing in things for item in getattr(thing, "enum_items", ())]
    assert [thing.identifier for thing in things if not thing.description] == []


def test_the_download_respects_online_access_and_checks_what_arrives(
    settings, tmp_path, monkeypatch
):
    (tmp_path / "wrong").write_bytes(b"not the weights")
    monkeypatch.setattr(weights, "URL", (tmp_path / "wrong").as_uri())
    monkeypatch.setenv("COSEG_WEIGHTS", str(tmp_path / "weights"))
    system = bpy.context.preferences.system
    monkeypatch.setattr(system, "use_online_access", False)
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.coseg.download_weights()
    assert not (tmp_path / "weights").exists()
    system.use_online_access = True
    with pytest.raises(RuntimeError, match="incomplete or changed"):
        bpy.ops.coseg.download_weights()
    assert not list((tmp_path / "weights").iterdir())
