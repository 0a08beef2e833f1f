"""One pass of the Perceptron over rows in memory, against scikit-learn, River and Vowpal Wabbit.

    uv run --group bench python benchmarks/perceptron_speed.py [ROWS]

arena is timed through the whole of `arena.play`, with its checks of the data and a log of every prediction,
and with no comparator. scikit-learn's `fit` records nothing. River and Vowpal Wabbit predict and then learn
each row; their input is put in their own formats beforehand, and Vowpal Wabbit reads it from its binary cache.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import vowpalwabbit
from river import linear_model
from scipy import sparse
from sklearn.linear_model import Perceptron
from timing import seconds_a_round

import arena

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
PEER_ROWS = {"River": min(ROWS, 2000), "Vowpal Wabbit": min(ROWS, 20_000)}


def make(width, filled, rng):
    values = rng.standard_normal((ROWS, filled))
    x = values
    if filled < width:
        band = width // filled
        places = (rng.integers(band, size=values.shape) + band * np.arange(filled)).astype(np.int32)
        x = sparse.csr_array(
            (values.ravel(), places.ravel(), np.arange(ROWS + 1, dtype=np.int32) * filled), (ROWS, width)
        )
    return x, np.sign(x @ rng.standard_normal(width)) * np.where(rng.random(ROWS) < 0.05, -1, 1)


def compare(x, y, folder):
    head = sparse.csr_array(x[: max(PEER_ROWS.values())])
    cuts = zip(head.indptr[:-1], head.indptr[1:], strict=True)
    rows = [dict(zip(head.indices[a:b].tolist(), head.data[a:b].tolist(), strict=True)) for a, b in cuts]
    lines = (
        f"{label:g} | " + " ".join(f"{i}:{v:.6g}" for i, v in row.items())
        for row, label in zip(rows, y, strict=False)
    )
    (folder / "rows.vw").write_text("\n".join(lines) + "\n")

    def first(count):
        return (x, y) if count == ROWS else (x[:count], y[:count])

    def ours(count):
        return arena.play(
            "perceptron", arena.opponents["feature-table"](data=first(count)), {"comparator": "none"}
        )

    def scikit(count):
        return Perceptron(fit_intercept=False, shuffle=False, max_iter=1, tol=None).fit(*first(count))

    def river(count):
        model = linear_model.Perceptron()
        for row, label in zip(rows[:count], y > 0, strict=False):
            model.predict_one(row)
            model.learn_one(row, label)

    def wabbit(count):
        options = "--quiet --sgd --noconstant --loss_function hinge --binary -c".split()  # noqa: SIM905
        workspace = vowpalwabbit.Workspace(
            arg_list=[*options, "-d", f"{folder}/rows.vw", "-p", f"{folder}/out"]
        )
        workspace.finish()

    assert np.allclose(ours(ROWS).player.weights, scikit(ROWS).coef_[0])
    works = {"arena": ours, "scikit-learn": scikit, "River": river, "Vowpal Wabbit": wabbit}
    seconds = seconds_a_round({name: (work, PEER_ROWS.get(name, ROWS)) for name, work in works.items()})
    assert len((folder / "out").read_text().split()) == PEER_ROWS["Vowpal Wabbit"]
    for name, each in seconds.items():
        print(f"  {name:14} {each * 1e9:9,.0f} ns a row {each / seconds['arena']:7.2f}x")


for title, width, filled in (("dense, d = 100", 100, 100), ("50 non-zeros of 100,000", 100_000, 50)):
    print(title)
    with tempfile.TemporaryDirectory() as scratch:
        compare(*make(width, filled, np.random.default_rng(0)), Path(scratch))
