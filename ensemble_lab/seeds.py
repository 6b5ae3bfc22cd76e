"""Independent random streams from one root seed."""

from hashlib import blake2b


def stream(seed: int, *path: str | int) -> int:
    """The 32-bit seed of the stream at `path`, such as ``stream(seed, "estimator", fold)``.

    Examples
    --------
    >>> stream(0, "split") == stream(0, "split") != stream(0, "dataset")
    True
    """
    text = "/".join(str(part) for part in (seed, *path))
    return int.from_bytes(blake2b(text.encode(), digest_size=4).digest(), "little")
