"""Searches for the moves that hurt a player, or one of its bounds, most."""
