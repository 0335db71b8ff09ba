"""A cohort summed by prompt. Repeats of a prompt are correlated, so the prompt is the unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scorer.score import POSITION_WEIGHT, PRESENCE_WEIGHT, Positions

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Tallies:
    runs: Array
    """By prompt."""
    mentions: Array
    """By prompt and product."""
    weights: Array
    """The sum of 1/√position, by prompt and product."""

    @classmethod
    def of(cls, products: Sequence[str], prompts: Sequence[Sequence[Positions]]) -> Self:
        column = {product: number for number, product in enumerate(products)}
        mentions, weights = np.zeros((2, len(prompts), len(products)))
        for row, runs in enumerate(prompts):
            for run in runs:
                for product, place in run.items():
                    mentions[row, column[product]] += 1
                    weights[row, column[product]] += 1 / math.sqrt(place)
        return cls(np.array([len(runs) for runs in prompts], float), mentions, weights)

    def only(self, prompts: NDArray[np.bool_]) -> "Tallies":
        """With no runs for the other prompts."""
        return Tallies(
            self.runs * prompts, *(a * prompts[:, None] for a in (self.mentions, self.weights))
        )

    def scores(self) -> Array:
        return _scores(self.runs.sum(), self.mentions.sum(0), self.weights.sum(0))

    def scores_without_each_prompt(self) -> Array:
        """The jackknife's replicates, by prompt and product. Each finds its own divisor."""
        runs, mentions, weights = (a.sum(0) - a for a in (self.runs, self.mentions, self.weights))
        return _scores(runs[:, None], mentions, weights)


def blend(platforms: Sequence[Tallies], weights: Sequence[float]) -> tuple[Array, Array]:
    """The weighted mean score, and its replicates with each prompt left out everywhere at once."""
    shares = np.array(weights) / sum(weights)
    asked = np.sum([tallies.runs for tallies in platforms], axis=0) > 0
    scores = np.tensordot(shares, [tallies.scores() for tallies in platforms], 1)
    return scores, np.tensordot(
        shares, [t.scores_without_each_prompt()[asked] for t in platforms], 1
    )


def jackknife_variance(replicates: Array) -> Array:
    """Along the first axis, which is the prompt left out."""
    return np.asarray((len(replicates) - 1) * replicates.var(axis=0))


def _scores(runs: Array, mentions: Array, weights: Array) -> Array:
    position = weights / np.maximum(mentions, 1) * (mentions > 0)
    divisor = np.maximum(position.max(axis=-1, keepdims=True), 1e-12)
    prominence = PRESENCE_WEIGHT + POSITION_WEIGHT * position / divisor
    return np.asarray(100 * mentions / runs * prominence)
