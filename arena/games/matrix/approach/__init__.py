"""Blackwell's game: each entry of the matrix is a vector, and their average should approach a convex set."""
