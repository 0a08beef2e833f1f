"""A whole game from outside `arena`: guess a number in [0, 1], and pay the squared error."""

import attrs
import numpy as np

import arena


class Guesser(arena.Player):
    kind = "tracking"

    def act(self) -> float:
        raise NotImplementedError

    def observe(self, number: float) -> None:
        pass


class Hider(arena.Opponent):
    kind = "tracking"

    def respond(self, guess: float) -> float:
        raise NotImplementedError


@attrs.frozen(kw_only=True)
class Tracking(arena.Game):
    """The player guesses, the opponent names a number, and the regret is against the best constant guess."""

    kind = "tracking"
    comparator: str = "best-constant"

    def referee(self, match) -> arena.Referee:
        return _Referee(match.player, match.opponent)


def _legal(role: str, move: float) -> float:
    if not 0 <= move <= 1:
        raise arena.Foul(role, f"it gave {move}, outside [0, 1]")
    return move


class _Referee(arena.Referee):
    def __init__(self, player: Guesser, opponent: Hider) -> None:
        self.player, self.opponent = player, opponent
        self.total = self.mean = self.best = 0.0

    def play(self, rounds: int) -> arena.Stretch:
        losses, totals, best = np.empty((3, rounds))
        for row in range(rounds):
            self.round += 1
            guess = _legal("player", self.player.act())
            number = _legal("opponent", self.opponent.respond(guess))
            self.player.observe(number)
            losses[row] = (guess - number) ** 2
            self.total += losses[row]
            # Welford's update: the best constant is the mean, and its loss the summed squared deviation.
            step = number - self.mean
            self.mean += step / self.round
            self.best += step * (number - self.mean)
            totals[row], best[row] = self.total, self.best
        columns = {"loss": losses, "expected_loss": losses, "best_loss": best}
        columns |= {"cumulative_loss": totals, "cumulative_expected_loss": totals}
        return arena.Stretch(columns, arena.History(regret=totals - best))


class RunningMean(Guesser):
    """Guesses the mean of the numbers so far.

    Guarantee: R ≤ 1 + ln t, since round t adds at most 1/t.
    """

    deterministic = True

    def start(self, game: Tracking, rng: np.random.Generator) -> None:
        self.mean, self.count = 0.5, 0

    def act(self) -> float:
        return self.mean

    def observe(self, number: float) -> None:
        self.count += 1
        self.mean += (number - self.mean) / self.count

    def guarantees(self, game: Tracking) -> list[arena.Guarantee]:
        return [arena.RegretBound(lambda t: 1 + np.log(t), statement="R ≤ 1 + ln t")]


class FarEnd(Hider):
    """Names the end of the interval that is further from the guess."""

    def respond(self, guess: float) -> float:
        return float(guess < 0.5)
