"""Other libraries' learners as players. Each library is imported only when its player is made."""

PLAYERS = {
    "river": "river_estimator:RiverEstimator",
    "river-bandit": "river_bandit:RiverBandit",
    "scikit-learn": "scikit_estimator:ScikitEstimator",
}
