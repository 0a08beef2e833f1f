"""Learners of the game `structured`. Each is written once, for any output space."""

PLAYERS = {
    "cd-hmm": "cd_hmm:CdHmm",
    "crf": "crf:Crf",
    "frozen-weights": "frozen:FrozenWeights",
    "mira": "mira:Mira",
    "structured-pa": "passive_aggressive:StructuredPassiveAggressive",
    "structured-perceptron": "perceptron:StructuredPerceptron",
}
