"""A Parley classifier that needs only NumPy."""

from dataclasses import dataclass

import numpy as np

import parley


@dataclass
class Ridge(parley.Classifier):
    """Ridge regression from the points to each class."""

    # Fields are set under `options:` in the config, which is checked against them.
    penalty: float = parley.option(10.0, min=0.001, doc="How hard the weights are pulled toward 0.")

    # Points and text always come. For more: needs = parley.Needs(streams=True, audio=True)

    def train(self, data: parley.Dataset) -> parley.Floats:
        """Return any model that can be pickled."""
        x = features(data)
        y = np.eye(len(data.schema.classes))[data.labels]
        weighted = x.T.astype(np.float64) * data.weights
        return np.linalg.solve(weighted @ x + self.penalty * np.eye(x.shape[1]), weighted @ y).astype(np.float32)

    def classify(self, model: parley.Floats, cases: parley.Cases) -> parley.Floats:
        """Return probabilities, cases by classes."""
        scores = np.clip(features(cases) @ model, 0.01, 1)
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))


def features(cases: parley.Cases) -> parley.Floats:
    """Each point squashed to between -1 and 1, or 0 where it is unknown, and a constant."""
    return np.column_stack([np.nan_to_num(np.tanh(cases.points)), np.ones(len(cases), np.float32)])


if __name__ == "__main__":
    parley.serve(Ridge, "example")
