"""The game `actions` with a known matrix: the opponent mixes its columns, and the losses are Aq."""
