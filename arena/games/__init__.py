"""One package a game: its protocol and settings, and its referee. The modules here are their common parts."""
