"""Sort a node's keys. A key holds a rank in its high 32 bits and an item's slot in its low ones."""

import numpy as np

from ensemble_lab.compiled import kernel

RADIX_BITS = 11
_FEW = 12
_CROWDED = 24


@kernel(inline=True)
def _bit_length(value: int) -> int:
    bits = 0
    while value >> bits:
        bits += 1
    return bits


@kernel(inner=True)
def _distribute(
    source: np.ndarray, target: np.ndarray, tally: np.ndarray, base: int, shift: int, bits: int
) -> int:
    """One stable counting pass on `bits` bits of the keys. Returns the fullest bucket's size."""
    mask = (1 << bits) - 1
    for digit in range(mask + 1):
        tally[digit] = 0
    for i in range(len(source)):
        tally[np.uint32(((source[i] - base) >> shift) & mask)] += 1
    start = fullest = 0
    for digit in range(mask + 1):
        size = tally[digit]
        tally[digit] = start
        start += size
        fullest = max(fullest, size)
    for i in range(len(source)):
        bucket = np.uint32(((source[i] - base) >> shift) & mask)
        place = tally[bucket]
        target[place] = source[i]
        tally[bucket] = place + 1
    return fullest


@kernel(inline=True)
def _finish(keys: np.ndarray) -> None:
    """Insertion sort of keys that are nearly in order."""
    # Most strays are one place off: a branch-free pass settles those without mispredictions.
    carried = keys[0]
    for i in range(1, len(keys)):
        keys[np.uintp(i - 1)] = min(carried, keys[i])
        carried = max(carried, keys[i])
    keys[-1] = carried
    for i in range(1, len(keys)):
        key = keys[i]
        if keys[np.uintp(i - 1)] > key:
            j = i
            while j > 0 and keys[np.uintp(j - 1)] > key:
                keys[np.uintp(j)] = keys[np.uintp(j - 1)]
                j -= 1
            keys[np.uintp(j)] = key


@kernel(inner=True)
def sort_keys(keys: np.ndarray, out: np.ndarray, tally: np.ndarray, low: int, high: int) -> None:
    """Write `keys`, whose ranks lie in [low, high], to `out` in order. Overwrites `keys`."""
    n = len(keys)
    out = out[:n]
    if n <= _FEW:
        for i in range(n):
            below = 0
            for j in range(n):
                below += keys[j] < keys[i]
            out[np.uintp(below)] = keys[i]
        return
    base, needed = low << 32, _bit_length(high - low)
    bits = _bit_length(n) + 1
    if bits <= RADIX_BITS and bits < needed:
        # Ranks are usually spread evenly, so that their top bits alone nearly sort them.
        fullest = _distribute(keys, out, tally, base, 32 + needed - bits, bits)
        if fullest <= _CROWDED:
            _finish(out)
            return
    passes = max(1, -(-needed // min(bits, RADIX_BITS)))
    bits = -(-needed // passes)
    source, target = keys, out
    for step in range(passes):
        _distribute(source, target, tally, base, 32 + step * bits, bits)
        source, target = target, source
    if passes % 2 == 0:
        for i in range(n):
            out[i] = keys[i]
