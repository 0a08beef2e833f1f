"""The game `prediction`: the player forecasts a label or a number from the advice of experts, or from features."""
