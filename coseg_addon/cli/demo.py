"""`coseg demo`: generate textured cameras, then run the real commands on them."""

import shlex
from argparse import Namespace
from contextlib import closing

from . import evaluate, segment, tasks
from .arguments import parse
from .console import say
from .inputs.sources import absolute
from .outputs.folder import Output, Staged, Unit
from .status import DONE
from .survey import start_pool


def run(arguments: Namespace) -> int:
    out = arguments.out
    with start_pool(arguments) as pool, closing(Output(absolute(out))) as output:
        unit = output.unit("demo")
        if not unit or not all((out / path).exists() for path in unit.files):
            staging = output.staging()
            staging.mkdir(parents=True)
            say("Modelling some cameras")
            pool.wait(pool.submit(tasks.write_demo, staging))
            output.publish("demo", Unit(""), Staged.of(staging))
    result = out / "result"
    for step, command in (
        (segment.run, ["segment", out / "models", "--seeds", out / "seeds.json", "--out", result]),
        (evaluate.run, ["evaluate", result, out / "truth"]),
    ):
        words = list(map(str, command))
        say(f"\n$ coseg {shlex.join(words)}")
        limits = [f"--jobs={arguments.jobs}", f"--timeout={arguments.timeout}"]
        if (status := step(parse(words + limits))) != DONE:
            return status
    say(f"\nOpen {result / 'index.html'} in a browser, or {result / 'result.blend'} in Blender.")
    return DONE
