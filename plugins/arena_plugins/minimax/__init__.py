"""The two sides of the worst case: the player that is best against it, and the opponent that seeks it."""

PLAYERS = {"cover": "cover:Cover"}
OPPONENTS = {"worst-case": "worst_case:WorstCase"}
