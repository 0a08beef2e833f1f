"""Checks of plugins and their theorems, for any test suite."""
