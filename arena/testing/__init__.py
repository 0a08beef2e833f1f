"""Public checks of plugins and their theorems, and the worst-case search."""

from arena.testing.checker import check
from arena.testing.lineup import Trials
from arena.testing.search.worst_case import worst_case

__all__ = ["Trials", "check", "worst_case"]
