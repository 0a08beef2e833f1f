"""Delay, switching costs and a user's feedback or comparator, alone and together."""

import itertools

import attrs
import numpy as np
import pytest

import arena

LOSSES = np.random.default_rng(0).random((60, 3))


def play(player, opponent=None, compile=False, **game):
    opponent = opponent or arena.opponents["loss-table"](data=LOSSES)
    return arena.play(player, opponent, game, len(LOSSES), log="full", compile=compile)


class Listener(arena.DelayedPlayer):
    """Notes the round after which each piece of feedback came."""

    def start(self, game, rng):
        self.t, self.heard = 0, []

    def act(self, context):
        self.t += 1
        return np.array([0.5, 0.3, 0.2])

    def observe_late(self, round, action, probability, losses):
        self.heard.append((self.t, round, action, probability, losses.tolist()))


class Stalling(arena.ActionOpponent):
    def start(self, game, rng):
        self.t, self.waits = 0, rng.integers(0, game.delay + 1, game.rounds)

    def respond(self, strategy):
        self.t += 1
        return LOSSES[self.t - 1]

    def choose_delay(self):
        return self.waits[self.t - 1]


@arena.compiled
@attrs.define
class HideOne(arena.Feedback):
    hidden: int = 0

    def reveal(self, action, losses):
        seen = losses.copy()
        seen[self.hidden] = np.nan
        return seen


@attrs.define
class BestMix(arena.Comparator):
    mixes: np.ndarray

    def hindsight(self, losses):
        return losses @ self.mixes[np.argmin(self.mixes @ losses.sum(axis=0))]


@arena.compiled
class BestEachRound(arena.Comparator):
    def start(self, game, rng):
        self.total = 0.0

    def update(self, losses):
        self.total += losses.min()
        return self.total


@pytest.mark.parametrize("delay", [0, 1, 7, 59, 60, 10**9])
@pytest.mark.slow
def test_feedback_arrives_after_the_delay(delay):
    match = play(Listener, delay=delay)
    actions = match.log["action"].to_pylist()
    due = [(t + delay, t, a, [0.5, 0.3, 0.2][a], LOSSES[t - 1].tolist()) for t, a in enumerate(actions, 1)]
    assert match.player.heard == [entry for entry in due if entry[0] <= 60]


def test_the_opponent_may_choose_each_delay():
    match = play(Listener, Stalling, delay=5, actions=3)
    waits = match.opponent.waits.tolist()
    due = sorted((t + wait, t) for t, wait in enumerate(waits, 1) if t + wait <= 60)
    assert [entry[:2] for entry in match.player.heard] == due
    assert all(entry[4] == LOSSES[entry[1] - 1].tolist() for entry in match.player.heard)
    assert match.log["delay"].to_pylist() == waits


def test_a_delay_past_the_games_is_the_opponents_foul():
    class Late(Stalling):
        def choose_delay(self):
            return 6

    with pytest.raises(
        arena.MatchError, match=r"opponent 'Late', round 1: .* not a whole number from 0 to 5"
    ):
        play(Listener, Late, delay=5, actions=3)


@pytest.mark.parametrize("compile", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_any_other_player_plays_as_copies_in_turn(compile):
    strategies = np.array(play("hedge", delay=2, compile=compile).log["strategy"].to_pylist())
    for first in range(3):
        alone = arena.play(
            "hedge", arena.opponents["loss-table"](data=LOSSES[first::3]), log="full", compile=False
        )
        assert strategies[first::3] == pytest.approx(np.array(alone.log["strategy"].to_pylist()))


def test_a_delay_suits_a_player_that_weighs_experts():
    table = arena.opponents["forecasts"](data=dict(zip("aby", LOSSES.T, strict=True)), target="y")
    late, prompt = (arena.play("hedge", table, {"delay": d}, compile=False) for d in (59, 0))
    assert late.log["prediction"].to_pylist() == pytest.approx(LOSSES[:, :2].mean(axis=1))
    assert prompt.loss != late.loss


@pytest.mark.parametrize("cost", [0, 0.5])
def test_each_change_of_action_is_charged(cost):
    free, paid = play("hedge"), play("hedge", switching_cost=cost)
    actions, strategies = free.log["action"].to_numpy(), np.array(free.log["strategy"].to_pylist())
    switches = np.count_nonzero(np.diff(actions))
    assert (paid.metrics["switches"], paid.loss) == (switches, pytest.approx(free.loss + cost * switches))
    chances = 1 - strategies[np.arange(1, 60), actions[:-1]]
    assert paid.regret == pytest.approx(free.regret + cost * chances.sum())
    assert paid.guarantees[0].status == ("not-applicable" if cost else "held")


@pytest.mark.parametrize(("handles", "seen"), [((), 0.0), (("HideOne",), np.nan), (("feedback",), np.nan)])
def test_only_a_player_that_handles_a_feedback_sees_nan(handles, seen):
    player = type("Player", (Listener,), {"handles": handles})
    heard = np.array([entry[4] for entry in play(player, feedback=HideOne(1)).player.heard])
    np.testing.assert_array_equal(heard, np.where([False, True, False], seen, LOSSES))


@pytest.mark.parametrize("feedback", ["full", "bandit", {"plugin": HideOne, "hidden": 2}])
@pytest.mark.parametrize(("delay", "cost"), list(itertools.product([0, 3], [0, 2])))
def test_they_compose_and_no_theorem_is_wrongly_violated(feedback, delay, cost):
    match = play("exp3", feedback=feedback, delay=delay, switching_cost=cost)
    actions = match.log["action"].to_numpy()
    drawn = LOSSES[np.arange(60), actions].sum() + cost * np.count_nonzero(np.diff(actions))
    assert (match.loss, match.best_loss) == pytest.approx((drawn, LOSSES.sum(axis=0).min()))
    is_varied = delay or cost or not isinstance(feedback, str)
    assert {verdict.status == "not-applicable" for verdict in match.guarantees} == {bool(is_varied)}


def test_plugins_can_compare_a_feedback_with_text():
    feedback = play("hedge", feedback=HideOne(2)).game.feedback
    assert (feedback == "full", feedback == "HideOne(hidden=2)") == (False, True)


@pytest.mark.parametrize("compile", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_regret_is_against_the_chosen_comparator_and_theorems_keep_theirs(compile):
    mixes, usual = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5]]), play("hedge")
    chosen = {"plugin": BestMix, "mixes": mixes.tolist()}, BestEachRound
    for comparator, best in zip(
        chosen, ((LOSSES @ mixes.T).sum(axis=0).min(), LOSSES.min(axis=1).sum()), strict=True
    ):
        match = play("hedge", comparator=comparator, feedback="full", compile=compile)
        assert match.regret == pytest.approx(usual.expected_loss - best)
        verdict = match.guarantees[0]
        assert (verdict.name, verdict.value) == ("best-action-regret", pytest.approx(usual.regret))


class Misspelt(arena.Comparator):
    def update(self, loses):
        return 0.0


class Short(arena.Feedback):
    def reveal(self, action, losses):
        return losses[1:]


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ({"delay": -1}, "`delay` must lie in"),
        ({"delay": 1.5}, "`delay` must be a whole number"),
        ({"switching_cost": -1}, "`switching_cost` must lie in"),
        ({"comparator": Misspelt}, "did you mean 'losses'"),
        ({"comparator": arena.Comparator}, "must define `update` or `hindsight`"),
        ({"comparator": HideOne}, "must derive from a class such as arena.Comparator"),
        ({"feedback": {"hidden": 1}}, "needs `plugin`"),
        ({"feedback": HideOne("first")}, "`hidden` must be a whole number"),
    ],
)
def test_bad_settings_are_refused_before_play(game, words):
    with pytest.raises(arena.InputError, match=words):
        play("hedge", **game)


def test_a_feedbacks_fault_is_neither_sides():
    with pytest.raises(
        arena.MatchError, match="feedback 'Short', round 1: it returned a vector of length 2"
    ) as error:
        play("hedge", feedback=Short)
    assert error.value.role == "game"
