"""The command line. This process only plans and files results: workers load NumPy and Blender.

It imports `runner`, and through `tasks` also `scene`.
"""

import signal
import sys
from collections.abc import Sequence

from ..errors import CosegError
from . import demo, evaluate, segment, suggest
from .arguments import parse
from .console import say
from .status import DONE, INTERRUPTED, NOTHING_DONE

_COMMANDS = {
    "segment": segment.run,
    "suggest": suggest.run,
    "evaluate": evaluate.run,
    "demo": demo.run,
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:  # --help, or bad usage
        return NOTHING_DONE if stop.code else DONE
    # Blender's own handler would only set a flag that nothing here reads.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return _COMMANDS[arguments.command](arguments)
    except (CosegError, OSError) as error:
        say(f"coseg: error: {error}")
    except KeyboardInterrupt:
        say("coseg: interrupted." + " The same command resumes." * ("out" in arguments))
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL if previous is None else previous)
    return NOTHING_DONE
