import pytest

import arena


@pytest.mark.slow
def test_a_true_claim_about_each_actions_mean_is_not_judged_by_the_luckiest_action():
    class Even(arena.players["uniform"]):
        def guarantees(self, game):
            # Against fair coins each action's mean regret is 0, though the greatest is always near √t.
            def check(history):
                return history.action_regrets, 0.3

            return [arena.Guarantee("each", check, holds="expectation")]

    report = arena.testing.check(Even, against=["coin-flips"], game={"actions": 10}, budget=3)
    assert report.passed, str(report)
