"""Build and validate the extension zips: `uv run tools/build_extension.py`."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
PYTHONS = ("3.11", "3.13")  # Blender 4.2 to 5.0, and 5.1 onwards
SHIPPED_WITH_BLENDER = {"bpy", "numpy"}
WHEEL_PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_13_0_arm64",),
    "macos-x64": ("macosx_13_0_x86_64",),
}


def bundled_pins() -> list[str]:
    """What the package needs beyond Blender, at the versions that the tests run with."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    pins = project["project"]["dependencies"] + project["dependency-groups"]["extension"]
    return [pin for pin in pins if Requirement(pin).name not in SHIPPED_WITH_BLENDER]


def download_wheels(platform: str, folder: Path) -> None:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
    command += ["--only-binary=:all:", f"--dest={folder}", *bundled_pins()]
    command += [f"--platform={tag}" for tag in WHEEL_PLATFORMS[platform]]
    for python in PYTHONS[: 1 if platform == "macos-x64" else None]:  # Blender 5 has no such build
        subprocess.run([*command, f"--python-version={python}"], check=True)
    # Of a library's wheels Blender 4.2.0 takes the last by name, whatever its Python. With a
    # build number, those for the later Python sort first.
    for wheel in list(folder.glob("*-cp313-*.whl")):
        wheel.rename(wheel.with_name(wheel.name.replace("-cp313-", "-0-cp313-", 1)))


def check_complete(folder: Path) -> None:
    """An extension must bundle all that its wheels require."""
    bundled, required = set(SHIPPED_WITH_BLENDER), set[str]()
    for wheel in folder.glob("*.whl"):
        (own,) = distributions(path=[str(wheel)])
        bundled.add(canonicalize_name(own.name))
        for need in map(Requirement, own.requires or ()):
            if not need.marker or need.marker.evaluate({"extra": ""}):
                required.add(canonicalize_name(need.name))
    if missing := sorted(required - bundled):
        sys.exit(f"Add {', '.join(missing)} to the group `extension` in pyproject.toml.")


def blender_extension(*arguments: str) -> None:
    """Run `blender --command extension`, from the copy of it in the bpy wheel."""
    spec = find_spec("bpy")
    if spec is None or spec.origin is None:
        sys.exit("The build needs the bpy wheel. Run: uv run tools/build_extension.py")
    tool = next(Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, tool, *arguments], check=True)


def build(platform: str, out: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(shutil.copytree(ROOT / "coseg_addon", Path(scratch, "coseg")))
        (source / "checkout.py").unlink()  # an extension may not change `sys.path`
        shutil.copy(ROOT / "LICENSE", source)
        download_wheels(platform, source / "wheels")
        check_complete(source / "wheels")
        wheels = sorted(f"./wheels/{wheel.name}" for wheel in source.glob("wheels/*.whl"))

        manifest = source / "blender_manifest.toml"
        common = manifest.read_text(encoding="utf-8")
        added = f'platforms = ["{platform}"]\nwheels = {json.dumps(wheels, indent=4)}\n'
        manifest.write_text(added + common, encoding="utf-8")

        archive = out / f"coseg-{tomllib.loads(common)['version']}-{platform}.zip"
        blender_extension("build", f"--source-dir={source}", f"--output-filepath={archive}")
    blender_extension("validate", str(archive))
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--platform", action="append", choices=WHEEL_PLATFORMS, help="default: all of them"
    )
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist/")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for platform in arguments.platform or WHEEL_PLATFORMS:
        archive = build(platform, arguments.out.resolve())
        print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
