"""Bring a manifest of an older format up to date, in memory."""

import re
from typing import Any


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """`manifest` in the current format. One inside an uncollected plan has no version."""
    if manifest.get("format_version", 1) == 1:
        # `inference.migration` makes the declaration of any study that is not listed here.
        manifest = {"studies": {}, **manifest, "format_version": 2}
        manifest["typed"] = re.findall(r"[\s'\"(][+~]*([\w./]+)=", manifest.get("command", ""))
        manifest["attempt"] = manifest.pop("state", None)
        manifest["status"] = _status(manifest)
    return manifest


def _status(manifest: dict[str, Any]) -> str:
    if "tables" not in manifest:
        return "started"
    cells = manifest["cells"]
    return "complete" if cells["computed"] + cells["reused"] == cells["total"] else "partial"
