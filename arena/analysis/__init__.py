"""Curves, standings, tests and the report, from stored results alone.

A `source` is a run, its folder, a match from `arena.play`, or a list of such matches.
"""

from arena.analysis.comparisons import compare_players, who_beats_whom
from arena.analysis.curves import mean_curves
from arena.analysis.measures import regret_measures
from arena.analysis.ranking import rank_opponents, rank_players
from arena.analysis.sweeps import growth_exponents

__all__ = [
    "compare_players",
    "growth_exponents",
    "mean_curves",
    "rank_opponents",
    "rank_players",
    "regret_measures",
    "who_beats_whom",
]
