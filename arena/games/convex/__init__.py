"""The game `convex`: online convex optimisation."""
