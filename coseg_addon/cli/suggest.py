"""`coseg suggest`: the shapes that are most worth labelling."""

from argparse import Namespace

from ..engine.settings import Settings
from ..errors import CosegError
from ..runner.crew import Crew
from .collection import FileRun
from .console import answer, follow, say
from .options import Options, asks_for_vision, weights_folder
from .outputs.report import read_done_shapes
from .status import DONE, NOTHING_DONE, SOME_FAILED
from .survey import read_examples, start_pool, surveyed


def run(arguments: Namespace) -> int:
    earlier = read_done_shapes(arguments.result) if arguments.result else []
    options = Options(
        Settings(vision=weights_folder(arguments) if asks_for_vision(arguments) else None)
    )
    with start_pool(arguments) as pool, surveyed(pool, arguments) as survey:
        # An example of a shape that does not belong would teach nothing about the others.
        doubts = {entry["name"]: 0 if entry["outlier"] else entry["doubt"] for entry in earlier}
        if doubts and not any(source.name in doubts for source in survey.sources):
            raise CosegError(f"{arguments.result} has none of these shapes. Give their own result.")
        read_examples(pool, survey)
        # After a run, a seeded shape that is still doubtful is worth another look.
        labelled = {s.name for s in survey.sources if s.example or (s.parts and not doubts)}
        names = follow(
            pool, FileRun(Crew(pool), survey, options).suggest(arguments.count, labelled, doubts)
        )
    if names is None:
        return NOTHING_DONE
    if not names:
        say("Every shape is labelled already. Add --result DIR to find the doubtful ones.")
        return NOTHING_DONE
    answer("\n".join(names))
    return SOME_FAILED if survey.failures else DONE
