"""Random choices that the shapes of a collection share, each straying by a common amount."""

import zlib

import numpy as np


class Kind:
    """A choice has a name. What the kind does by that name follows from the seed alone."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self.random = np.random.default_rng(seed)  # for what each shape does by itself
        self.variety = 0.1 + 0.9 * self.usual("variety")

    def usual(self, name: str) -> float:
        """From 0 to 1, and the same on every shape."""
        return np.random.default_rng([self._seed, zlib.crc32(name.encode())]).random()

    def among(self, name: str, count: int) -> int:
        return int(self.usual(name) * count)

    def between(self, name: str, low: float, high: float, stray: float = 1) -> float:
        usual = self.usual(name)
        return low + (high - low) * (usual + stray * self.variety * (self.random.random() - usual))

    def size(self, name: str, low: float, high: float, stray: float = 1) -> float:
        return float(np.exp(self.between(name, np.log(low), np.log(high), stray)))

    def has(self, name: str, chance: float, stray: float = 0.7) -> bool:
        strays = self.random.random() < stray * self.variety
        return (self.random.random() if strays else self.usual(name)) < chance

    def colour(self, name: str, stray: float) -> np.ndarray:
        """sRGB, often grey. With the chance `stray`, this shape has a colour of its own."""
        own = self.random.random() < stray
        draws = self.random.random(5) if own else [self.usual(f"{name} {i}") for i in range(5)]
        grey = np.clip(1.8 * draws[4] - 0.3, 0, 1)
        return grey * draws[3] + (1 - grey) * np.array(draws[:3])
