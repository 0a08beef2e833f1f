"""Trials of the game `convex`."""

from arena.testing.lineup import Trials

_FAMILIES = [
    {"loss": loss, "domain": domain}
    for loss in ("linear", "square", "logistic")
    for domain in ("ball", "space", "box", "simplex")
]

TRIALS = Trials(
    games=[
        *({**family, "dimension": 3} for family in _FAMILIES),
        {"loss": "log", "domain": "simplex", "dimension": 3, "extent": 3.0},
        {"loss": "square", "domain": "ball", "dimension": 5, "radius": 3.0, "ridge": 0.5},
    ],
    smallest={"dimension": 1},
    effort=4.0,
    presumed="domain",
)
