"""An array or a list outlives the field that held it, for as long as something else refers to it."""

import numpy as np
import pytest

import arena

SIZE = 20


class Box:
    """Replaces its array in each of the ways in which a call can look like a plain read."""

    def __init__(self):
        self.values = np.zeros(SIZE)

    def renew(self):
        # The second array takes the memory of the old one, if that was freed.
        self.values = self.values + 1
        self.values = self.values + 1
        return 0

    @property
    def renewed(self):
        return self.renew()

    def __getitem__(self, index):
        return self.renew()

    def __len__(self):
        return self.renew()


class Stored:
    def __init__(self):
        self.place = 0


class Computed:
    """Has as a property what `Stored` has as a field."""

    def __init__(self, box):
        self.box = box

    @property
    def place(self):
        return self.box.renew()


def first_after_renewal(values, box):
    box.renew()
    return values[0]


@arena.compiled
class Keeper(arena.ActionPlayer):
    """Each method is a case. They are in one class, so that they are compiled together."""

    def start(self, game, rng):
        self.box, self.maybe, self.own = Box(), Box(), np.zeros(SIZE)
        self.growing, self.replaced, self.kept = [0.0], [0.0], [np.zeros(SIZE)]
        self.either, self.found = [Stored(), Computed(self.box)], np.zeros(16)

    def act(self, context):
        return np.full(2, 0.5)

    def assignment(self):
        old = self.own
        self.own = self.own + 1
        self.own = self.own + 1
        return old[0]

    def method(self):
        old = self.box.values
        self.box.renew()
        return old[0]

    def helper(self):
        return first_after_renewal(self.box.values, self.box)

    def formula(self):
        return (self.box.values * 2 + self.box.renew()).sum()

    def by_property(self):
        return self.box.values[self.box.renewed]

    def by_property_of_an_optional(self):
        maybe = self.maybe
        return maybe.values[maybe.renewed]

    def by_property_of_an_alias(self):
        maybe = self.box if self.found[0] >= 0 else None
        return self.box.values[maybe.renewed]

    def by_property_of_one_class(self):
        either = self.either[1]
        return self.box.values[either.place]

    def by_subscript(self):
        return self.box.values[self.box[0]]

    def by_length(self):
        return self.box.values[len(self.box)]

    def by_key(self):
        return self.box.values[min([0, 1], key=lambda place: self.box.renew())]

    def tail(self):
        return self.box.values[1:]

    def views(self):
        returned, turned, pair = self.tail(), self.box.values.T, (self.box.values, 1)
        self.box.renew()
        return returned[0] + turned[0] + pair[0][0]

    def kept_view(self):
        self.kept.append(self.box.values[2:])
        self.box.renew()
        return self.kept[-1][0] + self.kept[-2][0]

    def loop(self):
        total = 0.0
        for value in self.box.values:
            total += value + self.box.renew()
        return total

    def growing_list(self):
        items = self.growing
        for _ in range(100):
            self.growing.append(items[-1] + 1)
        return items[-1] + len(items)

    def replaced_list(self):
        items = self.replaced
        self.replaced = [items[0] + 1]
        self.replaced = [self.replaced[0] + 1]
        return items[0]

    def observe(self, action, losses):
        self.found[0] += self.assignment()
        self.found[1] += self.method()
        self.found[2] += self.helper()
        self.found[3] += self.formula()
        self.found[4] += self.by_property()
        self.found[5] += self.by_property_of_an_optional()
        self.found[6] += self.by_property_of_an_alias()
        self.found[7] += self.by_subscript()
        self.found[8] += self.by_length()
        self.found[9] += self.views()
        self.found[10] += self.kept_view()
        self.found[11] += self.loop()
        self.found[12] += self.growing_list()
        self.found[13] += self.replaced_list()
        self.found[14] += self.by_property_of_one_class()
        self.found[15] += self.by_key()
        if self.found[0] < 0:  # never, but it makes the field optional
            self.maybe = None


@pytest.mark.slow
def test_it_reads_what_python_reads():
    plain, machine = (
        arena.play(Keeper(), "coin-flips", {"actions": 2}, 300, compile=compile) for compile in (False, True)
    )
    assert not machine.reasons_for_plain
    assert machine.player.found.tolist() == plain.player.found.tolist()
