"""The game `actions`: the player spreads its bet over N actions, and the opponent gives each a loss."""
