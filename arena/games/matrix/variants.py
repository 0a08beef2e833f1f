"""Which form of the game `actions` a scenario's keys ask for."""

from collections.abc import Mapping
from typing import Any

from arena.errors import InputError, unknown
from arena.games.actions.protocol import ActionGame
from arena.games.matrix.approach.protocol import ApproachGame
from arena.games.matrix.protocol import MatrixGame
from arena.parameters import parameters_of

_VARIANTS: dict[str, Any] = {"matrix": MatrixGame, "vectors": ApproachGame}


def variant_for(settings: Mapping[str, Any]) -> Any:
    for key, variant in _VARIANTS.items():
        if key in settings:
            return variant
    needs = {name: key for key, variant in reversed(_VARIANTS.items()) for name in parameters_of(variant)}
    for stray in sorted(settings.keys() - parameters_of(ActionGame).keys()):
        if stray in needs:
            raise InputError(f"the game key `{stray}` goes only with `{needs[stray]}`")
        raise InputError(unknown("game key", stray, needs))
    return None
