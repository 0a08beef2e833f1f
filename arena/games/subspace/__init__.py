"""The game `subspace`: online principal component analysis."""
