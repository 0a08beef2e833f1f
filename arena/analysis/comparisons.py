"""Players compared two at a time over the seeds that they share, and the graph that this gives."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from arena.analysis.statistics import SIGNIFICANCE, holm, paired_test
from arena.analysis.study import Setting, Study

if TYPE_CHECKING:
    import networkx as nx


class Comparison(NamedTuple):
    """`difference` is the first player's mean regret less the second's. `p_value` is Holm-adjusted."""

    first: str
    second: str
    setting: Setting
    seeds: int
    difference: float
    p_value: float

    @property
    def winner(self) -> str | None:
        if self.p_value > SIGNIFICANCE:
            return None
        return self.first if self.difference < 0 else self.second


def compare_players(source: Any) -> list[Comparison]:
    """A paired test for every two players in every setting in which they share two seeds or more."""
    tests = list(_tests(Study.of(source)))
    adjusted = holm(np.array([test[-1] for test in tests])).tolist()
    return [Comparison._make((*test[:-1], p_value)) for test, p_value in zip(tests, adjusted, strict=True)]


def _tests(study: Study) -> Iterator[tuple[Any, ...]]:
    for setting, cells in study.settings.items():
        scores = [cell.by_seed(study.score) for cell in cells]
        seeds = sorted(set().union(*scores))
        if len(seeds) < 2:
            continue
        table = np.array([[row.get(seed, np.nan) for seed in seeds] for row in scores], float)
        for index, cell in enumerate(cells[:-1]):
            found = (column.tolist() for column in paired_test(table[index], table[index + 1 :]))
            for other, count, difference, p_value in zip(cells[index + 1 :], *found, strict=True):
                if count >= 2:
                    yield cell.player, other.player, setting, count, difference, p_value


def who_beats_whom(source: Any) -> "nx.DiGraph":
    """An edge runs from A to B if A is significantly better in more settings than B is.

    Edges have the counts `wins` and `losses`. `graph.graph["ties"]` maps each pair that was compared and
    has no edge to its equal count of wins. `graph.graph["cycles"]` lists the groups that beat each other
    in a circle.
    """
    study = Study.of(source)
    return graph_of(study.players, compare_players(study))


def graph_of(players: list[str], comparisons: list[Comparison]) -> "nx.DiGraph":
    import networkx as nx

    tally = Counter((frozenset(comparison[:2]), comparison.winner) for comparison in comparisons)
    compared = {pair for pair, _ in tally}
    graph = nx.DiGraph(ties={})
    graph.add_nodes_from(players)
    for first, second in itertools.combinations(players, 2):
        pair = frozenset((first, second))
        wins, losses = tally[pair, first], tally[pair, second]
        if wins > losses:
            graph.add_edge(first, second, wins=wins, losses=losses)
        elif losses > wins:
            graph.add_edge(second, first, wins=losses, losses=wins)
        elif pair in compared:
            graph.graph["ties"][first, second] = wins
    circles = (group for group in nx.strongly_connected_components(graph) if len(group) > 1)
    graph.graph["cycles"] = [[player for player in players if player in group] for group in circles]
    return graph
