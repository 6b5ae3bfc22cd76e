"""The difference between two methods, with everything that could make it differ another time.

Three things do: other test rows, other training rows, and another seed. `docs/inference.md`
explains each term, and `benchmarks/calibration.py` checks them on real fits.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ensemble_lab.inference.means import Mean

_ROUNDING = 1e-12
ONE_RANDOM_FIT = (
    "One fit of a random estimator cannot show how much its seed matters, so it gets no verdict; "
    "use several folds (split=kfold), refits or seeds (seed=0,1,2,3,4)."
)
TOO_FEW_BLOCKS = (
    "The test set has fewer than three independent groups or blocks of dates, so there is no "
    "verdict; test on more of them, as split=kfold does."
)
NO_ERROR = (
    "The deciding metric has no measure of its error, so there is no verdict; "
    "declare it with error=, periods= or formula=."
)
TOO_FEW_OF_A_CLASS = (
    "The test set has fewer than three rows of a class, so there is no verdict; "
    "test on more of them, as split=kfold does."
)


@dataclass(frozen=True, eq=False)
class Gap:
    """One mean minus another.

    Attributes
    ----------
    blocks, own_variance, freedom
        As in `Mean`, but for the whole error.
    test_variance
        The part of the variance that is due to the test set.
    fits_error, fits_freedom
        A second standard error, from the spread of the fits alone, which a verdict must pass too.
    caveat
        Why the design supports no verdict, and which would; empty if it does.
    """

    value: float
    blocks: np.ndarray | float = 0.0
    own_variance: float = 0.0
    freedom: float = math.inf
    test_variance: float = 0.0
    fits_error: float = 0.0
    fits_freedom: float = math.inf
    caveat: str = ""

    @cached_property
    def error(self) -> float:
        """The standard error."""
        return math.sqrt(np.square(self.blocks).sum() + self.own_variance)


def between(first: Mean, second: Mean, paired: bool = True) -> Gap:
    """The first minus the second, which if `paired` was taken on the same blocks."""
    value = first.value - second.value
    blocks, own = first.blocks - second.blocks, first.own_variance + second.own_variance
    if not paired:
        blocks, own = 0.0, first.error**2 + second.error**2
    of_test = float(np.square(blocks).sum() + own)
    rounding = _ROUNDING * abs(first.value)
    if abs(value) <= rounding and math.sqrt(of_test) <= rounding:
        return Gap(0.0)
    if caveat := _caveat(first, second):
        return Gap(value, own_variance=math.nan, caveat=caveat)

    # A training row sways the difference about as much as a test row does (Nadeau and Bengio,
    # 2003). Counting distinct rows means that more seeds on the same rows cannot shrink this.
    with_training = 1 + max(first.tested_per_trained, second.tested_per_trained)
    rows_freedom = min(first.freedom, second.freedom, first.rarest - 1, second.rarest - 1)

    spread, spread_freedom = _spread_of_fits(first, second, paired)
    excess = max(0.0, spread - of_test * max(first.distinct_share, second.distinct_share))
    of_seed, seed_freedom = max((excess, spread_freedom), _members_variance(first, second))
    return Gap(
        value,
        blocks * math.sqrt(with_training),
        own * with_training + of_seed,
        _satterthwaite((of_test * with_training, rows_freedom), (of_seed, seed_freedom)),
        test_variance=of_test,
        fits_error=math.sqrt(spread) if first.unmeasured or second.unmeasured else 0.0,
        fits_freedom=spread_freedom,
    )


def _spread_of_fits(first: Mean, second: Mean, paired: bool) -> tuple[float, float]:
    """The difference's variance if its fits were independent, and the degrees of freedom."""
    samples = [list(first.by_fit.values()), list(second.by_fit.values())]
    if paired and first.by_fit.keys() == second.by_fit.keys():
        samples = [[score - second.by_fit[fit] for fit, score in first.by_fit.items()]]
    several = [scores for scores in samples if len(scores) > 1]
    variance = sum(float(np.var(scores, ddof=1)) / len(scores) for scores in several)
    return variance, min((len(scores) - 1 for scores in several), default=math.inf)


def _members_variance(first: Mean, second: Mean) -> tuple[float, int]:
    """The variance that other seeds would bring, by the jackknife, and its degrees of freedom."""
    fits = sorted(first.jackknife.keys() | second.jackknife.keys())
    if not fits:
        return 0.0, 0
    ours, theirs = max(1, len(first.by_fit)), max(1, len(second.by_fit))
    gaps = np.array(
        [first.jackknife.get(f, 0) / ours - second.jackknife.get(f, 0) / theirs for f in fits]
    )
    groups = gaps.shape[1]
    return float((groups - 1) * gaps.var(axis=1).sum()), (groups - 1) * len(fits)


def _satterthwaite(*parts: tuple[float, float]) -> float:
    """The degrees of freedom of a sum of variances, each of which has its own."""
    total = sum(variance for variance, _ in parts)
    uncertainty = sum((each / total) ** 2 / freedom for each, freedom in parts if each > 0)
    return 1 / uncertainty if uncertainty > 0 else math.inf


def _caveat(first: Mean, second: Mean) -> str:
    if "too few" in (first.basis, second.basis):
        return TOO_FEW_BLOCKS
    if min(first.rarest, second.rarest) < 3:
        return TOO_FEW_OF_A_CLASS
    for mean in (first, second):
        # Seeds that repeat a fit exactly, as under a fixed random_state, count as one.
        distinct = {(fold, score) for (_, fold), score in mean.by_fit.items()}
        if mean.unmeasured and len(distinct) < 2:
            return ONE_RANDOM_FIT
    return ""
