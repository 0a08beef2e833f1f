"""Readers of users' data. Each raises `InputError` with the file, the line and the cause."""

from arena.readers.forecasts import Forecasts, read_forecasts
from arena.readers.labelled_text import LabelledText, read_labelled_text
from arena.readers.losses import Losses, read_losses
from arena.readers.matrix import Matrix, read_matrix
from arena.readers.nfg import StrategicGame, read_nfg
from arena.readers.sources import Source, read_table
from arena.readers.table import Table

__all__ = [
    "Forecasts",
    "LabelledText",
    "Losses",
    "Matrix",
    "Source",
    "StrategicGame",
    "Table",
    "read_forecasts",
    "read_labelled_text",
    "read_losses",
    "read_matrix",
    "read_nfg",
    "read_table",
]
