"""A scikit-learn model as a Parley classifier."""

from typing import Any

from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import parley


class Logistic(parley.Classifier):
    """Logistic regression on the points."""

    def train(self, data: parley.Dataset) -> Any:
        steps = SimpleImputer(keep_empty_features=True), StandardScaler(), LogisticRegression(C=0.1, max_iter=1000)
        return make_pipeline(*steps).fit(data.points, data.labels, logisticregression__sample_weight=data.weights)

    def classify(self, model: Any, cases: parley.Cases) -> Any:
        return model.predict_proba(cases.points)


if __name__ == "__main__":
    parley.serve(Logistic)
