"""`arena.forecast`: one forecast from a table of many, with nothing to tune."""
