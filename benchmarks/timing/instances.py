"""The seconds that a GLB file of one shape of many linked objects takes: instances.py COUNT.

Every other one has a modifier.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import bpy
import numpy as np

from coseg_addon.parts import part_colours
from coseg_addon.scene.export.units import Request
from coseg_addon.scene.files.writing import FileOptions, write_files
from coseg_addon.scene.formats import Splitting
from coseg_addon.scene.results.faces import write_result
from coseg_addon.scene.shapes import shape_of

count, parts = int(sys.argv[1]), ("one", "other")
cube, root = bpy.data.meshes["Cube"], bpy.data.objects.new("Root", None)
bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != root])
bpy.context.scene.collection.objects.link(root)
for number in range(count):
    child = bpy.data.objects.new(f"Cube {number}", cube)
    child.parent, child.location = root, (3 * (number % 40), 3 * (number // 40), 0)
    if number % 2:
        child.modifiers.new("Displace", "DISPLACE")
    bpy.context.scene.collection.objects.link(child)
with tempfile.TemporaryDirectory() as folder:
    # With no window, Blender never empties its queue of the changes above, and goes through it for
    # each mesh that is removed. A file that was opened has none.
    bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/a.blend")
    bpy.ops.wm.open_mainfile(filepath=f"{folder}/a.blend")
    shape = shape_of(bpy.data.objects["Root"])
    assert shape
    write_result(shape, np.arange(6 * count) % 2, np.ones(6 * count), parts, part_colours(parts))
    start = time.perf_counter()
    write_files(
        shape, Path(folder, "a"), FileOptions(["glb"]), None, Request(Splitting(), np.eye(3))
    )
    print(json.dumps({"export": time.perf_counter() - start}), flush=True)
