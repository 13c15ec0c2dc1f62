"""Time the sidebar on the demo cameras: `uv run benchmarks/sidebar.py [--shapes 20] [--json]`.

A correction counts from the seed's operator until the mesh has its new colours. It runs without a
window, so the frame that then shows them is not included.
"""

import argparse
import json
import statistics
import time

import bpy

import coseg_addon

CLICKS = 5
LISTED = 500


def measure(shapes: int) -> dict[str, float]:
    """Seconds for each kind of work. Enabling counts only in a process that has not done it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    start = time.perf_counter()
    coseg_addon.register()
    seconds = {"enable the add-on": time.perf_counter() - start}
    try:
        bpy.ops.coseg.load_demo(count=shapes)
        start = time.perf_counter()
        bpy.ops.coseg.segment()
        seconds[f"first run, {shapes} shapes"] = time.perf_counter() - start

        cameras = list(bpy.context.scene.coseg.collection.objects)
        clicks = [_correct(cameras[click % shapes], face=click) for click in range(CLICKS)]
        one, every = map(statistics.median, zip(*clicks, strict=True))
        seconds["seed to its shape"], seconds[f"seed to all {shapes} shapes"] = one, every
        seconds[f"refresh a list of {LISTED} shapes"] = _refresh(cameras[0])
    finally:
        coseg_addon.unregister()
    return seconds


def _correct(camera: bpy.types.Object, face: int) -> tuple[float, float]:
    from coseg_addon.sidebar import session

    outcome = bpy.context.scene.coseg.outcomes[camera.name]
    outcome.doubt = -1  # until the shape is written
    point = {"name": "", "location": camera.matrix_world @ camera.data.polygons[face].center}
    start = time.perf_counter()
    bpy.ops.coseg.add_seed(shape=camera.name, part="background", points=[point])
    session.finish(until=lambda: outcome.doubt >= 0)
    one = time.perf_counter() - start
    session.finish()
    assert not session.state.error, session.state.error
    return one, time.perf_counter() - start


def _refresh(camera: bpy.types.Object) -> float:
    """What follows a change of selection while the tab is open."""
    from coseg_addon.sidebar import overview

    collection = bpy.context.scene.coseg.collection
    while len(collection.objects) < LISTED:
        collection.objects.link(camera.copy())
    bpy.context.view_layer.update()
    overview.refresh()
    start = time.perf_counter()
    overview.refresh()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=20)
    parser.add_argument("--json", action="store_true", help="print one line of JSON, last")
    arguments = parser.parse_args()
    seconds = measure(arguments.shapes)
    table = "\n".join(f"{work:<32}{taken:8.3f} s" for work, taken in seconds.items())
    print(json.dumps(seconds) if arguments.json else table)


if __name__ == "__main__":
    main()
