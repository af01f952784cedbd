"""Fit and time the peers: aeon's QUANT and MiniRocket, and scikit-learn's forest on the expanded table."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TIMED_CASES = 15


@dataclass
class Result:
    """One classifier's figures on one split. Those that were not measured are None."""

    accuracy: float
    fit_seconds: float
    predict_seconds: float | None = None
    megabytes: float | None = None


def read(path: Path) -> tuple[Any, NDArray[Any]]:
    from aeon.datasets import load_from_tsfile

    series, labels = load_from_tsfile(str(path))
    return series, labels


def make(name: str) -> Any:
    # Imported late: aeon compiles for a long time, and not every part needs it.
    from aeon.classification import convolution_based, interval_based

    if name == "QUANT":
        return interval_based.QUANTClassifier(random_state=0)
    return convolution_based.RocketClassifier(rocket_transform="minirocket", n_jobs=1, random_state=0)


def time_series(name: str, train: Path, test: Path) -> Result | None:
    """Give None for series of unequal lengths, which neither peer takes."""
    (series, labels), (unseen, truth) = read(train), read(test)
    if isinstance(series, list):
        return None
    # Compilation is not the peer's training time.
    make(name).fit(series[:20], np.arange(20) % 2).predict(unseen[:1])
    started = time.process_time()
    model = make(name).fit(series, labels)
    fit_seconds = time.process_time() - started
    singles = []
    for case in unseen[:TIMED_CASES]:
        started = time.process_time()
        model.predict(case[None])
        singles.append(time.process_time() - started)
    return Result(float(np.mean(model.predict(unseen) == truth)), fit_seconds, statistics.median(singles))


def expand(series: NDArray[np.float64]) -> NDArray[np.float32]:
    """Compute the seven basis functions over each window whose ends lie on every third frame."""
    frames, columns = series.shape[2], []
    for start in range(0, frames, 3):
        for end in range(start + 3, frames + 1, 3):
            raw = series[:, :, start:end]
            centred = raw - raw.mean(2, keepdims=True)
            powers = (raw, raw * raw, raw * raw * raw, centred * centred, centred * centred * centred)
            columns += [raw.min(2), raw.max(2), *(power.mean(2) for power in powers)]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def expanded_forest(train: Path, test: Path, trees: int) -> Result:
    """Try 3% of the columns at a node: 10% of the pairs of 30% of the streams. Making the table is not timed."""
    from sklearn.ensemble import RandomForestClassifier

    (series, labels), (unseen, truth) = read(train), read(test)
    table = np.asfortranarray(expand(series))
    forest = RandomForestClassifier(trees, criterion="entropy", max_features=0.03, n_jobs=1, random_state=0)
    started = time.process_time()
    forest.fit(table, labels)
    fit_seconds = time.process_time() - started
    return Result(float(forest.score(expand(unseen), truth)), fit_seconds)
