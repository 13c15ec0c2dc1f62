"""The seconds that Segment takes on one scene of many objects: scene.py MODELS SEEDS COUNT."""

import json
import sys
import time
from pathlib import Path

import bpy
from mathutils import Matrix

import coseg_addon
from coseg_addon.sidebar import session

models, seeds, count = (
    Path(sys.argv[1]),
    json.loads(Path(sys.argv[2]).read_text()),
    int(sys.argv[3]),
)
coseg_addon.register()
bpy.data.batch_remove(list(bpy.data.objects))
for path in sorted(models.glob("*.obj")):
    bpy.ops.wm.obj_import(filepath=str(path))
originals = list(bpy.data.objects)
for number in range(len(originals), count):
    copy = originals[number % len(originals)].copy()
    copy.data = copy.data.copy()
    copy.data.transform(Matrix.Scale(1 + number / count / 10, 4, (0, 1, 0)))  # or the cache has it
    bpy.context.scene.collection.objects.link(copy)
for obj in originals:
    for seed in seeds[obj.name]:
        point = {"name": "", "location": obj.matrix_world @ obj.data.polygons[seed["face"]].center}
        bpy.ops.coseg.add_seed(shape=obj.name, part=seed["part"], points=[point])
bpy.ops.object.select_all(action="SELECT")
start = time.perf_counter()
bpy.ops.coseg.segment()
print(json.dumps({"segment": time.perf_counter() - start}), flush=True)
session.close()
