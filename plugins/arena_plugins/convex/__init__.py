"""The learners and the opponents of online convex optimisation."""

PLAYERS = {
    "coin-betting": "coin_betting:CoinBetting",
    "gradient-descent": "gradient_descent:GradientDescent",
    "newton-step": "newton_step:NewtonStep",
}
OPPONENTS = {
    "crosswind": "crosswind:Crosswind",
    "market": "market:Market",
    "random-convex": "random_convex:RandomConvex",
}
