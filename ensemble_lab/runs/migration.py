"""Bring a manifest of an older format up to date, in memory."""

from typing import Any


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """`manifest` in the current format. One inside an uncollected plan has no version."""
    if manifest.get("format_version", 1) == 1:
        # `inference.migration` makes the declaration of any study that is not listed here.
        manifest = {"studies": {}, **manifest, "format_version": 2}
    return manifest
