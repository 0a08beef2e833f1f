"""Who beats whom: the players in the order of the standings, with an arc for a win and a bar for a tie."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from arena.analysis.comparisons import compare_players, graph_of
from arena.analysis.drawing import COLOURS, GREY, INK, WIDTH, Chart, add_legend, plain
from arena.analysis.ranking import rank_players
from arena.analysis.study import Study
from arena.analysis.summaries import comparisons_table
from arena.analysis.tables import Table

if TYPE_CHECKING:
    import networkx as nx

ORDER = 60
MOST_PLAYERS = 100
_WIN, _CYCLE = COLOURS[:2]
_ROW, _NODE, _TIES = 0.28, 5.6, 0.1  # inches: a row's height, the nodes' place, and the gap between bars


def figures(study: Study) -> Iterator[Chart | Table]:
    players = [standing.label for standing in rank_players(study) if standing.mean]
    if len(players) > MOST_PLAYERS or not (comparisons := compare_players(study)):
        return
    graph = graph_of(players, comparisons)
    caption = (
        "A beats B if it is significantly better against more opponents than B is, by paired tests with a 5% "
        "chance of any false finding. An arrow is left out where a chain of others leads the same way. Players "
        "that no chain joins are tied: either no test told them apart, or each won as often. A bar marks ties "
        "among neighbours."
    )
    for cycle in graph.graph["cycles"]:
        caption += f" These beat each other in a circle: {'; '.join(cycle)}."
    yield Chart("who-beats-whom", "Who beats whom", caption, _draw(graph, players))
    yield comparisons_table(study, comparisons)


def _arrows(graph: "nx.DiGraph") -> Iterator[tuple[str, str, bool]]:
    """Every edge within a cycle, and of the others only enough to keep who can reach whom."""
    import networkx as nx

    groups = nx.condensation(graph)
    group_of, needed = groups.graph["mapping"], set(nx.transitive_reduction(groups).edges)
    for winner, loser in graph.edges:
        link = group_of[winner], group_of[loser]
        if link[0] == link[1] or link in needed:
            needed.discard(link)
            yield winner, loser, link[0] == link[1]


def _tied_runs(graph: "nx.DiGraph", players: list[str]) -> Iterator[tuple[int, int]]:
    """The first and last place of each longest run of players who are all tied with each other."""
    ties, last = graph.graph["ties"], 0
    for first in range(len(players)):
        reached = last = max(first, last)
        while last + 1 < len(players) and all(
            (a, players[last + 1]) in ties for a in players[first : last + 1]
        ):
            last += 1
        if last > reached:
            yield first, last


def _draw(graph: "nx.DiGraph", players: list[str]) -> Figure:
    height = _ROW * len(players) + 0.55
    figure = Figure((WIDTH, height))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height - 0.6, -0.6))
    ax.set_axis_off()
    y = {player: _ROW * place for place, player in enumerate(players)}
    lanes: list[int] = []  # the last place that each lane of bars has reached
    for first, last in _tied_runs(graph, players):
        lane = next((lane for lane, end in enumerate(lanes) if end < first), len(lanes))
        lanes[lane : lane + 1] = [last]
        x = _NODE - 0.18 - _TIES * lane
        ax.plot([x, x], [_ROW * first, _ROW * last], color=GREY, lw=4, solid_capstyle="round")
    edge = _NODE - 0.18 - _TIES * len(lanes)
    for player in players:
        ax.text(edge, y[player], plain(player, max(16, int(edge / 0.08))), ha="right", va="center", size=10)
    ax.plot([_NODE] * len(players), list(y.values()), "o", color=INK, ms=5, zorder=3)
    for winner, loser, is_circular in _arrows(graph):
        start, end = y[winner], y[loser]
        reach = _NODE + min(WIDTH - _NODE, 0.3 + 0.9 * abs(end - start) ** 0.8) * (1 if end > start else 1.25)
        corners = [
            (_NODE + 0.06, start + 0.03),
            (reach, start + 0.03),
            (reach, end - 0.03),
            (_NODE + 0.06, end - 0.03),
        ]
        arc = Path(corners, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
        colour = _CYCLE if is_circular else _WIN
        ax.add_artist(FancyArrowPatch(path=arc, arrowstyle="-|>", mutation_scale=9, color=colour, lw=0.9))
    keys = [(_WIN, 1, "beats"), (GREY, 4, "tied"), (_CYCLE, 1, "beats, within a cycle")]
    entries = [(Line2D([], [], color=colour, lw=width), label) for colour, width, label in keys]
    add_legend(figure, entries[: 3 if graph.graph["cycles"] else 2], loc="upper center", ncols=3)
    return figure
