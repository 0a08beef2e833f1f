"""Public data sets by name. Any parameter that takes a path takes "data:NAME" too."""

import csv
import functools
import os
from pathlib import Path
from typing import Any

import attrs

from arena.errors import InputError, unknown

PREFIX = "data:"
_HOST = "https://raw.githubusercontent.com/"


@attrs.frozen
class Dataset:
    """One file. With a hash, `source` is "owner/repository/commit/path" on GitHub; without, it is in words."""

    name: str
    source: str
    sha256: str
    terms: str
    may_download: bool

    @property
    def origin(self) -> str:
        return _HOST + self.source if self.sha256 else self.source

    @property
    def is_converted(self) -> bool:
        """Whether the source is a MATLAB file, whose matrix is kept as CSV."""
        return self.source.endswith(".mat")

    def missing(self, place: Path, cause: str) -> InputError:
        step = "save its matrix as CSV at" if self.is_converted else "put it at"
        return InputError(f"{PREFIX}{self.name} {cause}. Get {self.origin} and {step} {place}")


@functools.cache
def catalogue() -> dict[str, Dataset]:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    return {row[0]: Dataset(row[0], row[1], row[2], row[3], row[4] == "yes") for row in rows}


def is_named(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(PREFIX)


def locate(reference: str) -> Path:
    """The file for "data:NAME": under ARENA_DATA if that is set, else in the cache, downloaded if need be."""
    name = reference.removeprefix(PREFIX).strip()
    if name not in catalogue():
        raise InputError(unknown("data set", name, catalogue()))
    dataset = catalogue()[name]
    if folder := os.environ.get("ARENA_DATA"):
        place = (Path(folder).expanduser() / name).absolute()
        if not place.is_file():
            raise dataset.missing(place, "is not in the folder that ARENA_DATA names")
        return place
    import pooch

    place = pooch.os_cache("arena") / "data" / name
    if place.is_file():
        return place
    if not dataset.may_download:
        raise dataset.missing(place, f"is not downloaded for you (terms: {dataset.terms})")
    if os.environ.get("ARENA_OFFLINE"):
        raise dataset.missing(place, "has not been downloaded, and ARENA_OFFLINE is set")
    _download(dataset, place)
    return place


def _download(dataset: Dataset, place: Path) -> None:
    import pooch

    kept = place.with_suffix(".mat") if dataset.is_converted else place
    try:
        pooch.retrieve(dataset.origin, f"sha256:{dataset.sha256}", kept.name, kept.parent)
        if dataset.is_converted:
            _convert_matrix(kept, place)
    except OSError as error:  # the exceptions of `requests` are among these
        raise dataset.missing(place, f"could not be downloaded ({type(error).__name__})") from None
    except ValueError:
        raise dataset.missing(place, "was downloaded, but its SHA-256 is not the pinned one") from None


def _convert_matrix(source: Path, place: Path) -> None:
    import numpy as np
    from scipy.io import loadmat

    matrix = max((value for value in loadmat(source).values() if isinstance(value, np.ndarray)), key=np.size)
    partial = place.with_suffix(f".{os.getpid()}.part")
    np.savetxt(partial, matrix, "%s", ",")
    partial.replace(place)
