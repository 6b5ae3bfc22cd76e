"""From overrides to cells, to shared fits, to a run folder."""
