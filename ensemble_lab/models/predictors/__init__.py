"""Predictors: what a fit keeps in order to forecast, as steps made of plain data.

A saved model stores each step under its class's name, with its fields. Later releases must open
that file, so a step is never renamed or given another meaning; a new field needs a default.
"""
