"""Whether a score moved between two windows by more than chance would move it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from scorer.score import TIE_DECIMALS
from scorer.tallies import Array, Tallies, blend, jackknife_variance
from scorer.uncertainty import MIN_PROMPTS

FALSE_DISCOVERY_RATE = 0.04
"""A little under the 5% that is promised, since the t test is only approximate here."""


@dataclass(frozen=True)
class Movement:
    """Each array is by product."""

    before: Array
    change: Array
    p_values: Array
    flagged: NDArray[np.bool_]


def compare(
    before: Sequence[Tallies], after: Sequence[Tallies], weights: Sequence[float] = (1,)
) -> Movement | None:
    """Paired on the prompts that both windows answered; None if those are too few."""
    shared = [(old.runs > 0) & (new.runs > 0) for old, new in zip(before, after, strict=True)]
    prompts = min(map(np.count_nonzero, shared))
    if prompts < MIN_PROMPTS:
        return None
    (old, old_replicates), (new, new_replicates) = (
        blend([tallies.only(kept) for tallies, kept in zip(window, shared, strict=True)], weights)
        for window in (before, after)
    )
    change = (new - old).round(TIE_DECIMALS)
    errors = np.sqrt(jackknife_variance(new_replicates - old_replicates))
    p_values = 2 * stdtr(prompts - 1, -np.abs(change) / np.maximum(errors, 1e-9))
    return Movement(old, change, p_values, _discoveries(p_values))


def _discoveries(p_values: Array) -> NDArray[np.bool_]:
    # Imported here: scipy.stats takes longer to load than a small snapshot takes to publish.
    from scipy.stats import false_discovery_control

    return np.asarray(false_discovery_control(p_values, method="bh") <= FALSE_DISCOVERY_RATE)
