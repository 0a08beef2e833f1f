"""Trials of the game `subspace`."""

from arena.testing.lineup import Trials

TRIALS = Trials(
    games=[{"dimension": 3, "rank": 1}, {"dimension": 6, "rank": 4}],
    smallest={"dimension": 2, "rank": 1},
    effort=20.0,
)
