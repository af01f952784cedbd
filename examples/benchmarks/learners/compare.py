"""Runs svm beside LIBSVM and maxent beside LIBLINEAR, one thread each, and exits 1 if one falls short."""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SETS = {"heart_scale": "heart_scale", "a1a": "a1a.t", "svmguide1": "svmguide1.t"}
LARGE_ROWS = 10_000
PATH_COSTS = [2.0**power for power in range(-8, 5)]
LIKE_LIBLINEAR = {"scale": False, "intercept": False}
REPEATS = 3

Row = tuple[float, dict[int, float]]


def read_rows(path: Path) -> list[Row]:
    lines = (line.split() for line in path.read_text().splitlines())
    return [
        (
            float(label),
            {int(i): float(v) for i, v in (cell.split(":") for cell in cells)},
        )
        for label, *cells in lines
    ]


def seconds(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run(
        [str(part) for part in command], check=True, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - began


def objective(rows: list[Row], weights: list[float], cost: float) -> float:
    """LIBLINEAR's, for weights that are positive for the label 1."""
    loss = 0.0
    for label, cells in rows:
        margin = sum(weights[i - 1] * value for i, value in cells.items()) * (
            1 if label == 1 else -1
        )
        loss += max(-margin, 0) + math.log1p(math.exp(-abs(margin)))
    return sum(map(abs, weights)) + cost * loss


@dataclass
class Evaluation:
    fit_seconds: float
    test_seconds: float
    predictions: list[dict[str, str]]


@dataclass
class Comparison:
    parley: str
    scratch: Path
    passed: bool = True

    def report(self, what: str, result: str, met: bool) -> None:
        print(f"{what:<46}{result}{'' if met else '  FALLS SHORT'}", flush=True)
        self.passed &= met

    def report_speed(self, what: str, ours: float, theirs: float) -> None:
        self.report(
            what,
            f"{ours:.3f} s against {theirs:.3f} s: {theirs / ours:.1f} times as fast",
            theirs >= 2 * ours,
        )

    def evaluate(
        self, plugin: str, options: dict[str, object], train: Path, test: Path
    ) -> Evaluation:
        config, predictions = (
            self.scratch / "config.yaml",
            self.scratch / "predictions.csv",
        )
        config.write_text(
            json.dumps({"classifiers": [{"plugin": plugin, "options": options}]})
        )
        command = [
            self.parley,
            "eval",
            str(train),
            "--test",
            str(test),
            "-c",
            str(config),
            "--json",
            "--predictions",
            str(predictions),
        ]
        run = subprocess.run(
            command,
            capture_output=True,
            text=True,
            env=os.environ | {"GOMAXPROCS": "1"},
            check=False,
        )
        if run.returncode != 0:
            sys.exit(run.stderr)
        row = next(
            row
            for row in map(json.loads, run.stdout.splitlines())
            if row["model"] == plugin
        )
        return Evaluation(
            row["fit_seconds"],
            row["test_seconds"],
            list(csv.DictReader(predictions.read_text().splitlines())),
        )

    def reading_seconds(self, path: Path) -> float:
        """What a peer spends on starting and on reading a file, which Parley's times leave out too."""
        return min(
            seconds(
                "liblinear-train",
                "-q",
                "-s",
                6,
                "-c",
                1e-12,
                path,
                self.scratch / "idle",
            )
            for _ in range(REPEATS)
        )

    def svm(
        self, train: Path, test: Path, cost: float, probabilities: bool, timed: bool
    ) -> None:
        model, labels = self.scratch / "model", self.scratch / "labels"
        training = seconds(
            "svm-train", "-q", "-c", cost, "-b", int(probabilities), train, model
        )
        predicting = seconds("svm-predict", test, model, labels)
        ours = self.evaluate(
            "svm",
            {"variant": "libsvm", "c": cost, "folds": 5 if probabilities else 0},
            train,
            test,
        )
        same = [
            float(a["guess"]) == float(b)
            for a, b in zip(ours.predictions, labels.read_text().split(), strict=True)
        ]
        what = f"svm {train.name} -c {cost:g} -b {int(probabilities)}"
        self.report(
            what,
            f"{sum(same)} of {len(same)} predictions agree",
            sum(same) >= 0.995 * len(same),
        )
        if timed:
            self.report_speed(
                what + ", training",
                ours.fit_seconds,
                training - self.reading_seconds(train),
            )
            self.report_speed(
                what + ", predicting",
                ours.test_seconds,
                predicting - self.reading_seconds(test),
            )

    def maxent_weights(self, train: Path, rows: list[Row], cost: float) -> list[float]:
        """Reads each weight off the log odds of a case that has only that point, at its largest."""
        width = max(i for _, cells in rows for i in cells)
        sizes = [
            max(abs(cells.get(i + 1, 0)) for _, cells in rows) or 1
            for i in range(width)
        ]
        probes = self.scratch / "probes"
        probes.write_text(
            "".join(f"1 {i + 1}:{size / 4}\n" for i, size in enumerate(sizes))
        )
        predictions = self.evaluate(
            "maxent", {"c": [cost], **LIKE_LIBLINEAR}, train, probes
        ).predictions
        rival = f"p_{min(label for label, _ in rows):g}"
        return [
            math.log(float(p["p_1"]) / float(p[rival])) / (size / 4)
            for p, size in zip(predictions, sizes, strict=True)
        ]

    def maxent_objective(self, train: Path, cost: float) -> None:
        model, rows = self.scratch / "model", read_rows(train)
        seconds("liblinear-train", "-q", "-s", 6, "-e", 1e-6, "-c", cost, train, model)
        header, listed = model.read_text().split("\nw\n")
        sign = 1 if "\nlabel 1 " in header else -1
        theirs = objective(
            rows, [sign * float(weight) for weight in listed.split()], cost
        )
        ours = objective(rows, self.maxent_weights(train, rows, cost), cost)
        self.report(
            f"maxent {train.name} -c {cost:g}",
            f"objective {ours:.4f} against {theirs:.4f}: {ours / theirs - 1:+.4%}",
            ours <= 1.001 * theirs,
        )

    def maxent_path(self, train: Path) -> None:
        def their_path() -> float:
            return sum(
                seconds("liblinear-train", "-q", "-s", 6, "-v", 10, "-c", cost, train)
                for cost in PATH_COSTS
            )

        theirs = min(their_path() for _ in range(REPEATS)) - len(
            PATH_COSTS
        ) * self.reading_seconds(train)
        ours = min(
            self.evaluate(
                "maxent", {"c": PATH_COSTS, **LIKE_LIBLINEAR}, train, train
            ).fit_seconds
            for _ in range(REPEATS)
        )
        self.report_speed(
            f"maxent {train.name}, {len(PATH_COSTS)} costs x 10 folds", ours, theirs
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data",
        type=Path,
        help="a folder with heart_scale, a1a, a1a.t, svmguide1 and svmguide1.t",
    )
    parser.add_argument("--parley", default="parley", help="the binary")
    parser.add_argument("--only", choices=["svm", "maxent"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(arguments.parley, Path(folder))
        large, rest = (
            comparison.scratch / f"a1a-{LARGE_ROWS}",
            comparison.scratch / "rest",
        )
        lines = (arguments.data / "a1a.t").read_text().splitlines(keepends=True)
        large.write_text("".join(lines[:LARGE_ROWS]))
        rest.write_text("".join(lines[-LARGE_ROWS:]))
        if arguments.only != "maxent":
            for train, test in SETS.items():
                comparison.svm(
                    arguments.data / train,
                    arguments.data / test,
                    cost=1,
                    probabilities=False,
                    timed=False,
                )
            for cost, probabilities in [(1.0, False), (100.0, False), (1.0, True)]:
                comparison.svm(large, rest, cost, probabilities, timed=True)
        if arguments.only != "svm":
            for path in [*(arguments.data / name for name in SETS), large]:
                for cost in [0.1, 1.0, 10.0]:
                    comparison.maxent_objective(path, cost)
                comparison.maxent_path(path)
    return 0 if comparison.passed else 1


if __name__ == "__main__":
    sys.exit(main())
