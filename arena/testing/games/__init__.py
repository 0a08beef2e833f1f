"""One module a built-in game: the settings and the rivals with which `arena check` tries its plugins."""
