"""Earlier model formats, brought up to the present one. This must not follow later changes."""

from pathlib import Path

import numpy as np

Arrays = dict[str, np.ndarray]


def from_format_1(method: str, arrays: Arrays) -> Arrays:
    """Format 1 found descriptors by position. `format1_columns.txt` lists them in its order."""
    names = np.array(Path(__file__).with_name("format1_columns.txt").read_text("utf-8").split())

    def columns(families: str) -> np.ndarray:
        return np.concatenate([names[np.char.startswith(names, f"{f}.")] for f in families.split()])

    if method == "lv2012":
        order = columns("curvature pca diameter medial geodesic shape_context spin rank")
        return arrays | {"columns": order[arrays["columns"]]}
    outliers = {
        f"outliers.{name}": arrays[f"kinship.{name}"] for name in ("scale", "samples", "limit")
    }
    return {
        **_bank(arrays),
        **outliers,
        "outliers.columns": columns("diameter geodesic shape_context spin pca radial"),
        "outliers.owners": np.arange(len(arrays["kinship.samples"])),
        "columns": names[arrays["judge.novice.table.kept"]],
        "axes": arrays["judge.novice.table.vision_axes"],
        "background": arrays["judge.novice.background"],
        "template.points": arrays["judge.template.points"],
        "template.upright": arrays["judge.template.upright"],
    }


def _bank(arrays: Arrays) -> Arrays:
    """The standardised rows that voted for parts, and the seeds, as descriptors again."""

    def both(name: str) -> np.ndarray:
        return np.concatenate(
            [arrays[f"judge.{own}.{name}"] for own in ("teacher", "novice.seeds")]
        )

    votes, owners, counts = both("votes"), both("owners"), arrays["judge.teacher.votes"]
    is_seed = np.arange(len(votes)) >= len(counts)
    # Small parts had more than their share of the rows.
    shares = votes @ (arrays["judge.areas"] / np.maximum(counts.sum(axis=0), 1)) * ~is_seed
    rows = both("rows") * arrays["judge.novice.table.scale"] + arrays["judge.novice.table.mean"]
    annotated = np.isin(owners, arrays["judge.novice.seeds.owners"])
    examples = bool(arrays["judge.has_examples"])
    numbers = {
        "rows": rows,
        "chances": votes > 0,
        "shares": shares * len(np.unique(owners)),
        "trust": np.where(annotated, 0.95, 0.85),
        "say": annotated * (1 if examples else 0.7),
        "lots": 1 - np.random.default_rng(0).random(len(rows)),
    }
    bank = {name: values.astype(np.float32) for name, values in numbers.items()}
    bank |= {"owners": owners, "seeded": (votes > 0) & is_seed[:, None] & (not examples)}
    return {f"bank.{name}": values for name, values in bank.items()}
