"""Plays one match: pairs two plugins, seeds them, runs the rounds, checks their theorems and logs."""
