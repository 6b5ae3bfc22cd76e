"""Checks that stop a leak or a fault in the data before any fit."""
