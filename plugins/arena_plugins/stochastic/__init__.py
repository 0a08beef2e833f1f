"""Opponents that draw their losses or advice at random, and ignore the player."""

OPPONENTS = {
    "bernoulli": "bernoulli:Bernoulli",
    "coin-flips": "bernoulli:CoinFlips",
    "noisy-expert": "hidden_expert:NoisyExpert",
    "perfect-expert": "hidden_expert:PerfectExpert",
    "switching": "switching:Switching",
}
