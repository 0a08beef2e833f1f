"""What a player with partial feedback is shown, and which pairings are refused."""

import networkx as nx
import numpy as np
import pytest

import arena

N = 5
LOSSES = np.random.default_rng(0).random((40, N))
TABLE = arena.opponents["loss-table"](data=LOSSES)
LOOPS = np.eye(N, dtype=bool)


class Spy(arena.ActionPlayer):
    def __init__(self, feedback):
        self.feedback, self.seen, self.graphs, self.overheard = feedback, [], [], []

    def start(self, game, rng):
        self.game = game

    def act(self, context):
        self.graphs.append(context.graph.copy())
        return np.full(self.game.actions, 1 / self.game.actions)

    def observe(self, action, losses):
        self.seen.append(np.array(losses.base))  # all that lies behind the array that it is given

    def guarantees(self, game):
        def check(history):
            self.overheard.append(history.losses.copy())
            return 0, 1

        return [arena.Guarantee("eavesdrop", check)]


class Shows(arena.ActionOpponent):
    def __init__(self, **fields):
        self.fields, self.round = fields, 0

    def context(self):
        return arena.Context(**{name: rows[self.round % len(rows)] for name, rows in self.fields.items()})

    def respond(self, strategy):
        self.round += 1
        return LOSSES[self.round - 1]


def assert_sees(match, graphs, losses=LOSSES):
    actions = match.log["action"].to_numpy()
    shown = np.broadcast_to(graphs, (len(losses), N, N))[np.arange(len(losses)), actions]
    assert len(set(actions)) == N
    np.testing.assert_array_equal(match.player.seen, np.where(shown, losses, np.nan))


@pytest.mark.parametrize(
    ("game", "matrix"),
    [
        ({"graph": nx.cycle_graph(N)}, nx.to_numpy_array(nx.cycle_graph(N)) + LOOPS),
        ({"graph": [[0, 3], [3, 1]], "self_loops": False}, np.isin(np.arange(25), [3, 16]).reshape(N, N)),
        ({"graph": "star", "feedback": "full"}, nx.to_numpy_array(nx.star_graph(N - 1)) + LOOPS),
        ({"feedback": "bandit"}, LOOPS),
        ({}, np.ones((N, N))),
    ],
)
def test_a_graph_player_sees_what_the_drawn_action_points_to(game, matrix):
    match = arena.play(Spy("graph"), TABLE, game)
    assert_sees(match, matrix > 0)
    np.testing.assert_array_equal(match.player.graphs[-1], matrix > 0)


@pytest.mark.parametrize("self_loops", [True, False])
def test_a_graph_that_changes_governs_its_own_round(self_loops):
    graphs = [nx.gnp_random_graph(N, 0.4, seed, directed=True) for seed in range(40)]
    game = {"actions": N, "feedback": "graph", "self_loops": self_loops}
    match = arena.play(Spy("graph"), Shows(graph=graphs), game, 40)
    matrices = np.array([nx.to_numpy_array(graph) > 0 for graph in graphs]) | (LOOPS & self_loops)
    assert_sees(match, matrices)
    np.testing.assert_array_equal(match.player.graphs, matrices)


@pytest.mark.parametrize("game", [{"feedback": "bandit"}, {"graph": "complete"}, {}])
def test_a_bandit_is_masked_under_any_feedback(game):
    assert_sees(arena.play(Spy("bandit"), TABLE, game), LOOPS)


def test_a_mask_keeps_the_scale():
    table = arena.opponents["loss-table"](data=LOSSES * 4)
    assert_sees(arena.play(Spy("graph"), table, {"graph": "empty", "loss_range": [0, 4]}), LOOPS)


def test_a_sleepers_charge_would_give_away_the_mean_loss_and_is_hidden():
    awake = np.array([True, True, False, True, True])
    match = arena.play(Spy("graph"), Shows(awake=[awake]), {"actions": N, "graph": "complete"}, 40)
    np.testing.assert_array_equal(match.player.seen, np.where(awake, LOSSES, np.nan))


@pytest.mark.parametrize(("feedback", "overhears"), [("bandit", False), ("graph", False), ("full", True)])
@pytest.mark.slow
def test_hidden_losses_reach_a_player_through_neither_its_checks_nor_the_matrix(feedback, overhears):
    match = arena.play(Spy(feedback), "best-response", {"matrix": "oneill"}, 10)
    assert match.guarantees[0].status == "held"
    players = [match.player, arena.selfplay("oneill", Spy(feedback), rounds=10).seats[0].plugin]
    for player in players:
        assert (bool(player.overheard), hasattr(player.game, "matrix")) == (overhears, overhears)


@pytest.mark.parametrize("name", ["exp3", "exp3-ix", "exp4", "tsallis-inf", "ucb1", "thompson-sampling"])
def test_changing_what_was_hidden_changes_no_move(name):
    first = arena.play(name, TABLE, log="full", compile=False).log
    drawn = np.eye(N, dtype=bool)[first["action"].to_numpy()]
    altered = arena.opponents["loss-table"](data=np.where(drawn, LOSSES, 1 - LOSSES))
    assert arena.play(name, altered, log="full", compile=False).log["strategy"] == first["strategy"]


@pytest.mark.parametrize(
    ("player", "game", "reason"),
    [
        ("hedge", {"feedback": "bandit"}, "needs full feedback, and the game gives bandit"),
        ("hedge", {"graph": "cycle"}, "needs full feedback, and the game gives graph"),
        ("exp3", {"graph": "cycle", "self_loops": False}, "lacks self-loops"),
        ("exp3-set", {"feedback": "graph"}, "shows no graph"),
        ("exp3-set", {"feedback": "bandit", "graph": "cycle"}, "takes no `graph`"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused(player, game, reason):
    with pytest.raises(arena.InputError, match=reason):
        arena.play(player, "bernoulli", game)


@pytest.mark.parametrize(
    ("fields", "game", "reason"),
    [
        ({"graph": [np.eye(3)]}, {}, r"before play: its `graph` has shape \(3, 3\)"),
        ({"graph": [LOOPS, np.eye(3)]}, {}, "round 2: it returned an array of shape"),
        ({"hint": [LOSSES[0]]}, {}, "before play: .* neither the game nor its context"),
        ({"graph": [LOOPS]}, {"graph": "cycle"}, "before play: .* and so has the game"),
        (
            {"graph": [LOOPS], "advice": [LOOPS, LOOPS * [1, 2, 1, 1, 1]]},
            {},
            "round 2: the advice of policy 1",
        ),
    ],
)
def test_a_faulty_context_is_the_opponents_fault(fields, game, reason):
    with pytest.raises(arena.MatchError, match=f"^opponent .*{reason}"):
        arena.play(Spy("graph"), Shows(**fields), {"actions": N, "feedback": "graph", **game}, 10)


def test_a_compiled_player_behind_the_mask_is_blamed_for_its_own_error():
    @arena.compiled
    class Breaks(arena.ActionPlayer):
        feedback = "graph"

        def act(self, context):
            raise ValueError("broken")

    with pytest.raises(arena.MatchError, match=r"^player 'Breaks', round 1: ValueError: broken"):
        arena.play(Breaks, "bernoulli", {"graph": "cycle"})
