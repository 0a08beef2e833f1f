import pytest

import arena
from arena.analysis import rank_opponents, rank_players, who_beats_whom
from arena.analysis.study import Study
from arena.analysis.theorems import findings_of
from arena.engine.over_seeds import judge_over_seeds
from arena.guarantees import Verdict


def summary(standings):
    return [(line.rank, line.label, line.mean and line.mean.value, line.forfeits) for line in standings]


def test_players_rank_by_least_regret_and_opponents_by_most(run_of):
    run = run_of({("a", "x"): [1, 3], ("a", "y"): [9, 11], ("b", "x"): [-4, -4], ("b", "y"): [6, 6]})
    assert summary(rank_players(run)) == [(1, "b", 1, 0), (2, "a", 6, 0)]
    assert summary(rank_opponents(run)) == [(1, "y", 8, 0), (2, "x", -1, 0)]
    assert [(line.worst, line.worst_rival) for line in rank_opponents(run)] == [(6, "b"), (-4, "b")]


def test_a_second_copy_of_an_opponent_tilts_the_mean_but_not_the_worst_case(run_of):
    scores = {("a", "x"): [0], ("a", "y"): [9], ("b", "x"): [6], ("b", "y"): [2]}
    before = rank_players(run_of(scores))
    after = rank_players(run_of(scores | {("a", "x2"): [0], ("b", "x2"): [6]}))
    assert (before[0].label, after[0].label) == ("b", "a")
    assert (
        {s.label: s.worst_rank for s in before} == {s.label: s.worst_rank for s in after} == {"b": 1, "a": 2}
    )


def test_crashing_against_a_hard_opponent_does_not_pay(run_of):
    run = run_of({("a", "x"): [0], ("a", "y"): ["player"], ("b", "x"): [1], ("b", "y"): [99]})
    assert summary(rank_players(run)) == [(1, "b", 50, 0), (2, "a", 0, 1)]
    assert [line.worst_rank for line in rank_players(run)] == [1, 2]
    assert summary(rank_opponents(run)) == [(1, "y", 99, 0), (2, "x", 1, 0)]


@pytest.mark.parametrize("missed", [["opponent"], []])
def test_a_match_missed_without_fault_is_void_for_all(run_of, missed):
    run = run_of({("a", "x"): [2], ("a", "y"): missed, ("b", "x"): [1], ("b", "y"): [99]})
    assert summary(rank_players(run)) == [(1, "b", 1, 0), (2, "a", 2, 0)]


def test_nothing_is_voided_if_nothing_would_be_left(run_of):
    run = run_of({("a", "x"): [2, "opponent"], ("b", "x"): ["opponent", 1], ("c", "x"): ["opponent"] * 2})
    assert summary(rank_players(run)) == [(1, "b", 1, 0), (2, "a", 2, 0), (3, "c", None, 0)]


def test_without_a_comparator_loss_decides(run_of, result):
    run = run_of([result("a", "x", 0, None, expected_loss=7.0), result("b", "x", 0, -9.0, expected_loss=8.0)])
    assert summary(rank_players(run)) == [(1, "a", 7, 0), (2, "b", 8, 0)]


def test_graph_shows_cycles_and_ties(run_of):
    orders = {"x": "abc", "y": "bca", "z": "cab"}
    scores = {(player, key): [order.index(player)] * 2 for key, order in orders.items() for player in "abc"}
    graph = who_beats_whom(run_of(scores | {(player, key): [9, 9] for player in "de" for key in orders}))
    assert set(graph.subgraph("abc").edges) == {("a", "b"), ("b", "c"), ("c", "a")}
    assert graph["a"]["b"] == {"wins": 2, "losses": 1}
    assert graph.graph == {"cycles": [["a", "b", "c"]], "ties": {("d", "e"): 0}}


def test_one_seed_makes_neither_wins_nor_ties(run_of):
    graph = who_beats_whom(run_of({("a", "x"): [0], ("b", "x"): [99]}))
    assert (list(graph), list(graph.edges), graph.graph["ties"]) == (["a", "b"], [], {})


def test_matches_that_cannot_be_told_apart_are_refused(run_of, result):
    with pytest.raises(arena.InputError, match="same seed"):
        rank_players(run_of([result("a", "x", 0, 1.0), result("a", "x", 0, 2.0)]))
    with pytest.raises(arena.InputError, match="give a run"):
        rank_players(3)


@pytest.mark.parametrize(("mean", "status"), [(5, "held"), (10.01, "undecided"), (20, "violated")])
def test_guarantees_in_expectation_are_judged_as_the_run_judges_them(run_of, result, mean, status):
    verdicts = [
        Verdict("regret", "undecided", mean + (-1) ** seed, 10.0, holds="expectation") for seed in range(20)
    ]
    run = run_of([result("a", "x", seed, 1.0, guarantees=[verdict]) for seed, verdict in enumerate(verdicts)])
    (finding,) = findings_of(Study(run))
    assert finding.status == status == judge_over_seeds(run.results)[0]["status"]
    assert finding.used == pytest.approx(mean / 10)
