"""Learners that see only some losses, and opponents that try them."""

PLAYERS = {
    "exp3": "exp3:Exp3",
    "exp3-g": "exp3_g:Exp3G",
    "exp3-ix": "exp3_ix:Exp3IX",
    "exp3-set": "exp3_set:Exp3Set",
    "exp4": "exp4:Exp4",
    "thompson-sampling": "thompson:ThompsonSampling",
    "tsallis-inf": "tsallis_inf:TsallisInf",
    "ucb1": "ucb1:UCB1",
}

OPPONENTS = {
    "contextual": "contextual:Contextual",
    "corrupted": "corrupted:Corrupted",
    "drifting": "drifting:Drifting",
    "gaussian": "gaussian:Gaussian",
    "random-graphs": "random_graphs:RandomGraphs",
    "ucb-trap": "ucb_trap:UCBTrap",
}
