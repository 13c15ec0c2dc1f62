"""Things whose texture is busy with what no user would name: windows, stripes, seams and grime."""

from dataclasses import replace

import numpy as np

from ..generated.furniture import furniture
from ..generated.kind import Kind
from ..generated.machines import appliance, machine
from ..models import Labelled
from ..variants import repainted
from .skin import Skin


def liveried(kind: Kind) -> Labelled:
    plain = (machine, machine, appliance, furniture)[kind.among("thing", 4)](kind)
    model, random = repainted(kind, plain, True), kind.random
    texture = model.mesh.texture
    assert texture is not None and model.texels is not None
    skin = Skin(model.mesh, texture, texture.colour.copy(), model.texels[0])
    low, high = model.mesh.vertices.min(axis=0), model.mesh.vertices.max(axis=0)
    x, y, z = np.moveaxis((2 * skin.points - low - high) / (high - low), 2, 0).astype(np.float32)
    places = np.abs(x) * 2 - 1, y, z
    # Most of it is on the part that has the most surface.
    body = skin.parts == np.bincount(skin.parts[texture.triangle >= 0]).argmax()
    for _ in range(round(kind.size("marks", 5, 40, 0.5))):
        inside = body | (random.random() < 0.2)
        repeats = random.integers(4)  # a row of them along one of the axes, or none
        for axis, along in enumerate(places):
            half = np.exp(random.uniform(-3.2, 0.5))
            inside = inside & (np.abs(along - random.uniform(-1, 1)) < half + 0.3 * (axis == 0))
            if axis == repeats:
                inside &= along * random.uniform(2, 12) % 1 < random.uniform(0.1, 0.9)
        colour, cover = kind.colour("", 1) * random.choice([50, 255]), random.uniform(0.5, 1)
        skin.colour[inside] = cover * colour + (1 - cover) * skin.colour[inside]
    return replace(skin.worn(random, kind.between("grime", 0.3, 1.3)), labels=model.labels)
