"""The game `prediction` over features, where the player is compared with a linear predictor."""
