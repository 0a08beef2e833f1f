"""Names this package's plugins. Each is imported on first use."""

import arena


@arena.hookimpl
def arena_players() -> dict[str, str]:
    return {
        "example-player": "arena_example.player:Player",
        "running-mean": "arena_example.tracking:RunningMean",
    }


@arena.hookimpl
def arena_opponents() -> dict[str, str]:
    return {"example-opponent": "arena_example.opponent:Opponent", "far-end": "arena_example.tracking:FarEnd"}


@arena.hookimpl
def arena_games() -> dict[str, str]:
    return {"tracking": "arena_example.tracking:Tracking"}
