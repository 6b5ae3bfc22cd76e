"""The chance of winning a plurality vote with a given number of votes.

The wrong votes fall evenly on the other classes. Their counts are then independent Poisson
variables of any one rate, given their total. So the chance that none exceeds ours is one
coefficient of a power of a truncated Poisson's generating function, read off by Fourier transform.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import bdtrc, gammaln

_DEVIATIONS = 10  # A Poisson variable's tail beyond this, and _MARGIN more, is lost in rounding.
_MARGIN = 40


@lru_cache(maxsize=16)
def log_chance_to_win(n: int, k: int) -> np.ndarray:
    """For x = 0 to `n` of `n` votes, the log of the chance that they win among `k` classes.

    Examples
    --------
    >>> np.exp(log_chance_to_win(4, 3)).round(12).tolist()
    [0.0, 0.0, 0.75, 1.0, 1.0]
    """
    chance = np.zeros(n + 1)
    fewest = -(-n // k)
    chance[:fewest] = -np.inf
    log_factorial = gammaln(np.arange(n + 1) + 1)
    for x in range(fewest, n // 2 + 1):
        if (k - 1) * bdtrc(x - 1, n - x, 1 / (k - 1)) < 1e-17:
            break
        chance[x] = _log_chance(x, n - x, k - 1, log_factorial)
    chance.flags.writeable = False
    return chance


def _log_chance(x: int, wrong: int, rivals: int, log_factorial: np.ndarray) -> float:
    """Of x votes beating `rivals` classes, which share `wrong` votes."""
    if wrong == x * rivals:  # Every class is tied.
        ways = log_factorial[wrong] - rivals * log_factorial[x]
        return ways - wrong * math.log(rivals) - math.log(rivals + 1)
    mean = wrong / rivals
    counts = np.arange(max(0, int(mean - _DEVIATIONS * math.sqrt(mean)) - _MARGIN), x + 1)
    mass, log_rate, log_total = _centred(counts, log_factorial[counts], wrong, rivals)

    size = 2 ** math.ceil(math.log2(2 * (_DEVIATIONS * math.sqrt(wrong) + _MARGIN)))
    up_to = np.fft.rfft(np.bincount(counts % size, mass, size))
    below = np.fft.rfft(np.bincount(counts[:-1] % size, mass[:-1], size))
    coefficient = np.fft.irfft(_shared_power(up_to, below, rivals), size)[wrong % size]
    scale = rivals * log_total + log_factorial[wrong] - wrong * (log_rate + math.log(rivals))
    return min(0.0, math.log(coefficient) + scale)


def _centred(
    counts: np.ndarray, log_factorial: np.ndarray, wrong: int, rivals: int
) -> tuple[np.ndarray, float, float]:
    """The Poisson on `counts` under which the rivals expect `wrong` votes, by Newton's method.

    The coefficient that we want is then the largest, so even a tiny chance keeps its digits.
    Returns its probabilities, the log of its rate and the log of what they were divided by.
    """
    log_rate = math.log(wrong / rivals)
    while True:
        log_mass = counts * log_rate - log_factorial
        peak = log_mass.max()
        mass = np.exp(log_mass - peak)
        total = mass.sum()
        mass /= total
        mean = (mass * counts).sum()
        variance = (mass * np.square(counts - mean)).sum()
        miss = wrong / rivals - mean
        if rivals * miss**2 < variance / 4:
            return mass, log_rate, peak + math.log(total)
        log_rate += min(miss / variance, 1)


def _shared_power(up_to: np.ndarray, below: np.ndarray, rivals: int) -> np.ndarray:
    """The mean of ``up_to**i * below**(rivals - i)`` over i = 0 to `rivals`, by doubling.

    Our place in a random order of the classes settles ties: the i behind us may equal our count.
    """
    total, high, low = np.ones_like(up_to), up_to, below
    for bit in f"{rivals + 1:b}"[1:]:
        total, high, low = total * (high + low), high * high, low * low
        if bit == "1":
            total, high, low = total * up_to + low, high * up_to, low * below
    return total / (rivals + 1)
