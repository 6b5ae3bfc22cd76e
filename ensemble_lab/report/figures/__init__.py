"""Figures. This is the only part of a report that imports matplotlib."""
