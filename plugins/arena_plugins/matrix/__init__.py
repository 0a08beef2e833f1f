"""Learners and opponents from the theory of repeated matrix games."""

PLAYERS = {
    "blackwell": "blackwell:Blackwell",
    "fictitious-play": "fictitious_play:FictitiousPlay",
    "regret-matching": "regret_matching:RegretMatching",
    "regret-matching-plus": "regret_matching:RegretMatchingPlus",
}
OPPONENTS = {
    "best-response": "best_response:BestResponse",
    "fictitious-play": "fictitious_play:FictitiousOpponent",
    "fixed-mix": "fixed_mix:FixedMix",
    "learner": "learner:SeatedLearner",
    "minimax": "minimax:Minimax",
    "noisy-best-response": "best_response:NoisyBestResponse",
}
