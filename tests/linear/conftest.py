import pytest

import arena


@pytest.fixture
def on():
    """Plays a player, uncompiled, on the rows (X, y)."""

    def play(name, x, y, game=None, options=None, **parameters):
        player = arena.players[name](**parameters) if isinstance(name, str) else name
        opponent = arena.opponents["feature-table"](data=(x, y), **(options or {}))
        return arena.play(player, opponent, game, compile=False)

    return play
