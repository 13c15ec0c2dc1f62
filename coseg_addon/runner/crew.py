"""Workers, and a record of what they hold. It may serve many runs."""

from collections.abc import Collection
from dataclasses import dataclass

from . import tasks
from .messages import Ref, SharedModel
from .workers.pool import Pool

LEADER = 0  # the worker that learns


@dataclass(frozen=True)
class Holding:
    version: str
    worker: int


class Crew:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.holdings: dict[str, Holding] = {}
        self.model: SharedModel | None = None
        self.model_key = ""  # what the model was made from

    def holder(self, ref: Ref) -> int | None:
        holding = self.holdings.get(ref.name)
        return holding.worker if holding and holding.version == ref.version else None

    def use(self, model: SharedModel, key: str) -> None:
        if key != self.model_key:
            self.model, self.model_key = model, key
            self.pool.prepare_all(tasks.use_model, model)

    def forget(self, names: Collection[str]) -> None:
        held = [name for name in names if name in self.holdings]
        workers = {self.holdings.pop(name).worker for name in held}
        for worker in workers and {LEADER, *workers}:  # the leader may have borrowed them
            self.pool.submit_to(worker, tasks.forget, held)

    def stop(self) -> None:
        """End the processes. The next task starts others."""
        self.pool.cancel()
        self.holdings.clear()
        self.model, self.model_key = None, ""
