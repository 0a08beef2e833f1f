"""The game `structured`: the move is a sequence, a tree, a matching or a translation."""
