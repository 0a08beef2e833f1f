import arena


class Overweight(arena.ActionPlayer):
    def act(self, context):
        return [1.0, 1.0, 1.0]
