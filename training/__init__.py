"""Fitting the small heads that ship with the package."""
