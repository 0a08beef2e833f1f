"""Trials of the game `structured`. The registered tasks, with their `examples`, are the rivals."""

from arena.testing.lineup import Trials

TRIALS = Trials(horizons=(12, 60), longest=2000, effort=10.0)
