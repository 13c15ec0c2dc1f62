"""The layout that docs/architecture.md describes, held in place."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = sorted((ROOT / "coseg_addon").rglob("*.py"))
FOLDERS = sorted({path.parent for path in FILES})
# Each may import only those before it.
ORDERS = {
    "": "engine runner scene cli sidebar panels operators",
    "engine": "geometry features labelling papers auto finding assembly",
    "scene": "storage results annotations colour read importers demo export files",
}


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in FILES}


def statements(node):
    """Every import that runs, late ones included."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from statements(child)


def imports_of(path):
    package = ".".join(path.parent.relative_to(ROOT).parts)
    for node in statements(ast.parse(path.read_text("utf-8"))):
        for alias in node.names:
            if isinstance(node, ast.Import):
                yield alias.name
            else:
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield whole if (whole := f"{base}.{alias.name}") in MODULES else base


IMPORTS = {name: set(imports_of(path)) for name, path in MODULES.items()}


def test_no_imports_go_in_a_circle():
    TopologicalSorter(IMPORTS).prepare()


@pytest.mark.parametrize("parent", ORDERS)
def test_folders_import_in_one_direction(parent):
    base = ".".join(filter(None, ("coseg_addon", parent)))
    folders = [f"{base}.{folder}." for folder in ORDERS[parent].split()]
    assert {f"{name_of(own)}." for own in FOLDERS[1:] if name_of(own.parent) == base} == set(
        folders
    )

    def rank(module):
        return next((i for i, own in enumerate(folders) if f"{module}.".startswith(own)), -1)

    pairs = [(name, other) for name, own in IMPORTS.items() for other in own]
    assert [(name, other) for name, other in pairs if 0 <= rank(name) < rank(other)] == []


def test_the_engine_and_the_runner_need_no_blender():
    below = [
        name for name in IMPORTS if name.startswith(("coseg_addon.engine", "coseg_addon.runner"))
    ]
    assert [name for name in below if IMPORTS[name] & {"bpy", "bmesh", "mathutils"}] == []


@pytest.mark.parametrize("folder", FOLDERS, ids=name_of)
def test_a_folder_is_small_and_says_what_it_is_for(folder):
    assert len(list(folder.glob("[!_]*.py"))) <= 16
    assert ast.get_docstring(ast.parse((folder / "__init__.py").read_text("utf-8")))
