"""Scenarios, their scheduling, and the run on disk."""
