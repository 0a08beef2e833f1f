from pathlib import Path
from typing import Any

import numpy as np

import arena
from arena_plugins.adapters.base import Estimator
from arena_plugins.adapters.recipes import draw_seed, make


class ScikitEstimator(Estimator):
    """Any classifier or regressor of scikit-learn that has `partial_fit`. Further parameters are the model's.

    Rule: `predict`, or `predict_proba` under the log loss; then `partial_fit` on that one item. `model` is a
    name such as "linear_model.SGDClassifier".

    Weakness: scikit-learn checks its input at every call, so a round takes about a millisecond.

    >>> player = ScikitEstimator("linear_model.SGDClassifier", alpha=0.01)
    >>> arena.play(player, "separable", rounds=200).metrics["error_rate"] < 0.2
    True
    """

    def __init__(self, model: Any, **parameters: Any) -> None:
        from sklearn import base

        self.template = make("sklearn", model, parameters)
        name = type(self.template).__name__
        if not (isinstance(self.template, base.BaseEstimator) and hasattr(self.template, "partial_fit")):
            raise arena.InputError(f"`model` must be an estimator with `partial_fit`, and {name} is not")
        self.is_classifier = base.is_classifier(self.template)
        if not (self.is_classifier or base.is_regressor(self.template)):
            raise arena.InputError(f"`model` must be a classifier or a regressor, and {name} is neither")

    @classmethod
    def examples(cls, folder: Path) -> list[dict[str, Any]]:
        return [
            {"model": "linear_model.SGDClassifier", "loss": "log_loss"},
            {"model": "linear_model.SGDRegressor", "loss": "huber"},
        ]

    def refuses(self, game: arena.PredictionGame) -> str | None:
        if self.is_classifier and game.loss == "log" and not hasattr(self.template, "predict_proba"):
            return "under the log loss the model needs `predict_proba`"
        return super().refuses(game)

    def start(self, game: arena.PredictionGame, rng: np.random.Generator) -> None:
        from sklearn.base import clone

        super().start(game, rng)
        self.model, self.is_fitted = clone(self.template), False
        self.sparse_width = game.dimension if game.sparse else None
        for name, value in self.model.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                self.model.set_params(**{name: draw_seed(rng)})

    def row(self, context: arena.Context) -> Any:
        """A copy, since a model may keep it."""
        from scipy.sparse import csr_array

        values = context.features.flatten()
        if self.sparse_width is None:
            return values[None]
        ends = np.array([0, len(values)], np.int32)  # the SGD models refuse wider indices
        return csr_array((values, context.indices.astype(np.int32), ends), shape=(1, self.sparse_width))

    def forecast(self, context: arena.Context) -> float | None:
        return self.model.predict(self.row(context))[0] if self.is_fitted else None

    def chance(self, context: arena.Context) -> float | None:
        return self.model.predict_proba(self.row(context))[0, 1] if self.is_fitted else None

    def learn(self, context: arena.Context, target: float) -> None:
        classes = (
            {"classes": np.arange(len(self.labels))} if self.is_classifier and not self.is_fitted else {}
        )
        self.model.partial_fit(self.row(context), [target], **classes)
        self.is_fitted = True
