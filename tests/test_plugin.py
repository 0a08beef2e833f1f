import copy
import pickle

import attrs
import numpy as np
import pytest

import arena


@attrs.define
class Slotted(arena.ActionPlayer):
    doubled: float = attrs.field(default=1, converter=lambda value: 2 * value)
    declared: int = attrs.field(init=False)

    def start(self, game, rng):
        self.strategy, self.itself = np.full(game.actions, 1 / game.actions), [self]

    def act(self, context):
        return self.strategy


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda plugin: pickle.loads(pickle.dumps(plugin))])
def test_an_attrs_plugin_assigns_state_that_it_never_declared_and_a_copy_has_it(duplicate):
    twin = duplicate(arena.play(Slotted(), "coin-flips", {"actions": 2}, 3, compile=False).player)
    assert (twin.doubled, twin.strategy.tolist()) == (2, [0.5, 0.5])
    assert twin.itself[0] is twin
    assert not hasattr(twin, "declared")


@attrs.define
class Checked(Slotted):
    rate: float = attrs.field(default=0.5, validator=arena.within(0, 1))


class Narrow(Checked):
    __slots__ = ("count",)


@attrs.define
class Wider(Checked):
    share: float = attrs.field(default=0.5, validator=arena.within(0, 1))


@attrs.define(slots=False)
class Unslotted(Checked):
    pass


@pytest.mark.parametrize("cls", [Checked, Narrow, Wider, Unslotted])
def test_assigning_a_parameter_still_checks_and_converts_it(cls):
    plugin = pickle.loads(pickle.dumps(cls()))
    plugin.doubled, plugin.count = 4, 7
    assert (plugin.doubled, plugin.count) == (8, 7)
    for name in {"rate", "share"} & set(attrs.fields_dict(cls)):
        with pytest.raises(arena.InputError, match=f"`{name}` must lie in"):
            setattr(plugin, name, 2)


def test_a_frozen_plugin_stays_frozen():
    @attrs.frozen
    class Frozen(arena.ActionPlayer):
        rate: float = 0.5

    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        Frozen().count = 1
