"""Learners that play a distribution over actions or experts, and see every loss."""

PLAYERS = {
    "adahedge": "adahedge:AdaHedge",
    "adanormalhedge": "adanormalhedge:AdaNormalHedge",
    "blum-mansour": "blum_mansour:BlumMansour",
    "boa": "boa:BOA",
    "fixed-share": "fixed_share:FixedShare",
    "follow-the-leader": "follow_the_leader:FollowTheLeader",
    "follow-the-perturbed-leader": "perturbed_leader:FollowThePerturbedLeader",
    "hedge": "hedge:Hedge",
    "ml-poly": "ml_poly:MLPoly",
    "optimistic-hedge": "optimistic_hedge:OptimisticHedge",
    "randomized-weighted-majority": "randomized_majority:RandomizedWeightedMajority",
    "squint": "squint:Squint",
    "uniform": "uniform:Uniform",
}
