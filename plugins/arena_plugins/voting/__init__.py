"""Learners that combine the experts' advice into one forecast themselves, with no draw."""

PLAYERS = {
    "aggregating-algorithm": "aggregating:AggregatingAlgorithm",
    "consistent": "consistent:Consistent",
    "halving": "halving:Halving",
    "weighted-majority": "weighted_majority:WeightedMajority",
}
