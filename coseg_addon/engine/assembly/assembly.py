"""A shape's parts or instances, with their names, parents and pivots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .instances import find_instances
from .joints import find_joints, pivot_of
from .layout import Layout
from .naming import name_instances

_ASIDE = 0.6  # an instance is on a side if that much more of it lies there than on the other


@dataclass(frozen=True, eq=False)
class Assembly:
    """N groups of faces."""

    of_face: np.ndarray  # (F,)
    names: tuple[str, ...]
    parts: np.ndarray  # (N,) index into the parts
    parents: np.ndarray  # (N,) -1 for the root
    pivots: np.ndarray  # (N, 3)

    @property
    def top_down(self) -> list[int]:
        """Each parent before its children."""
        order = np.flatnonzero(self.parents < 0).tolist()
        for group in order:  # grows as it goes
            order += np.flatnonzero(self.parents == group).tolist()
        return order


def assemble(
    layout: Layout,
    labels: np.ndarray,
    parts: Sequence[str],
    frame: np.ndarray,
    instances: np.ndarray | bool,
) -> Assembly:
    """`instances` asks for them, or numbers (F,) those that the user has set."""
    groups = labels
    if isinstance(instances, np.ndarray):
        groups = labels.astype(np.int64) * (instances.max() + 1) + instances
    elif instances:
        groups = find_instances(layout, labels, frame)
    groups = np.unique(groups, return_inverse=True)[1]
    part_of = layout.of_groups(labels, groups)
    parents, joints, welded = find_joints(layout, groups, part_of)
    centres = layout.centres_of(groups)

    left = np.sign((layout.centres - layout.middle) @ frame[0])
    leaning = np.bincount(groups, layout.areas * left) / np.bincount(groups, layout.areas)
    roots = (np.where(welded[:, None], joints, centres) - layout.middle) @ frame.T
    names = name_instances(
        [parts[part] for part in part_of], roots, np.sign(leaning) * (np.abs(leaning) > _ASIDE)
    )
    pivots = [
        pivot_of(
            layout, groups == group, None if np.array_equal(joint, centres[group]) else joint, frame
        )
        for group, joint in enumerate(joints)
    ]
    return Assembly(groups, tuple(names), part_of, parents, np.array(pivots))
