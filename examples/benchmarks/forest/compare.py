"""Run streamforest beside QUANT, MiniRocket and scikit-learn, one thread each, and print a table for each part."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import peers
from peers import Result

PARTS = ("uea", "scale", "basis")
PEERS = ("QUANT", "MiniRocket")
ONE_THREAD = dict.fromkeys(
    ("GOMAXPROCS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
ROOT = Path(__file__).resolve().parents[3]
Row = tuple[str, str, Result | None]


def ours(parley: Path, classifier: str, train: Path, test: Path) -> Result:
    """Times are wall times through the plugin's process. Memory is the peak of the larger of host and plugin."""
    command = [str(parley), "eval", str(train), "--test", str(test), "--classifier", classifier, "--json"]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
        # GNU time, because a child of this process would inherit the peers' peak memory.
        done = subprocess.run(["time", "-f", "%M", *command], stdout=out, stderr=log, check=False)
        out.seek(0)
        log.seek(0)
        if done.returncode:
            sys.exit(log.read().decode())
        line = json.loads(out.readlines()[-1])
        kilobytes = int(log.readlines()[-1])
    return Result(1 - line["error"], line["fit_seconds"], line["predict_seconds"], kilobytes / 1024)


def in_process() -> str:
    """Time one case with no plugin process between, as the peers are timed, on other data of the same shape."""
    bench = ["go", "test", "-run", "^$", "-bench", "Recipes/^default-2101$", "./plugins/classifiers/streamforest"]
    lines = subprocess.run(bench, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()
    nanoseconds = next(float(line.split()[2]) for line in lines if "/classify" in line and "ns/op" in line)
    return f"| same shape | streamforest, in process | | | {nanoseconds / 1e6:.3f} | |"


def synthesise(path: Path, cases: int, seed: int) -> Path:
    """Write 25 noisy random walks of 60 frames. Each of three classes has a bump and a ripple in streams of its own."""
    rng = np.random.default_rng(seed)
    frames = np.arange(60)
    with path.open("w") as file:
        file.write("@problemName synthetic\n@timeStamps false\n@missing false\n@univariate false\n@dimensions 25\n")
        file.write("@equalLength true\n@seriesLength 60\n@classLabel true 0 1 2\n@data\n")
        for label in rng.integers(3, size=cases):
            streams = 0.2 * rng.normal(size=(25, 60)).cumsum(1) + 0.5 * rng.normal(size=(25, 60))
            streams[label] += np.exp(-(((frames - rng.uniform(25, 45)) / 5) ** 2))
            streams[3 + label] += 0.4 * np.sin(frames + rng.uniform(0, 2 * np.pi))
            file.write(":".join(",".join(f"{v:.4f}" for v in stream) for stream in streams) + f":{label}\n")
    return path


def run(part: str, args: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    if part == "uea":
        splits = [(path, Path(str(path).replace("_TRAIN.ts", "_TEST.ts"))) for path in args.uea.glob("*/*_TRAIN.ts")]
        if not splits:
            sys.exit(f"{args.uea} holds no NAME/NAME_TRAIN.ts: set PARLEY_CORPORA or --uea")
    else:
        splits = [(synthesise(scratch / "synthetic_TRAIN.ts", 2101, 1), synthesise(scratch / "TEST.ts", 500, 2))]
    for train, test in sorted(splits):
        name = train.name.removesuffix("_TRAIN.ts")
        if args.side != "peers":
            classifier = f"streamforest:recipe=basis,trees={args.trees}" if part == "basis" else "streamforest"
            yield name, "streamforest", ours(args.parley, classifier, train, test)
        if args.side != "parley" and part == "basis":
            yield name, "scikit-learn", peers.expanded_forest(train, test, args.trees)
        elif args.side != "parley":
            for peer in args.peer or PEERS:
                yield name, peer, peers.time_series(peer, train, test)


def report(part: str, rows: Iterator[Row]) -> None:
    print(f"\n{part}\n\n| set | classifier | accuracy % | fit s | one case ms | peak MB |\n" + "| --- " * 6 + "|")
    accuracies: dict[str, dict[str, float]] = {}
    for name, classifier, result in rows:
        if result is not None:
            accuracies.setdefault(classifier, {})[name] = 100 * result.accuracy
            one = f"{1000 * result.predict_seconds:.3f}" if result.predict_seconds else ""
            peak = f"{result.megabytes:.0f}" if result.megabytes else ""
            cells = (name, classifier, f"{100 * result.accuracy:.1f}", f"{result.fit_seconds:.2f}", one, peak)
            print("| " + " | ".join(cells) + " |", flush=True)
    common = set.intersection(*(set(sets) for sets in accuracies.values()))
    if len(common) > 1:
        for classifier, sets in accuracies.items():
            print(f"| mean of {len(common)} | {classifier} | {statistics.mean(sets[s] for s in common):.1f} | | | |")


def main() -> None:
    # The libraries read their thread counts as they load, which is before this line.
    if not ONE_THREAD.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | ONE_THREAD)
    corpora = Path(os.environ.get("PARLEY_CORPORA", ROOT.parent / "shared" / "corpora"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part; may be repeated")
    parser.add_argument("--side", choices=("both", "parley", "peers"), default="both")
    parser.add_argument("--peer", choices=PEERS, action="append", help="run only this peer; may be repeated")
    parser.add_argument("--trees", type=int, default=200, help="trees on both sides of the basis part")
    parser.add_argument("--uea", type=Path, default=corpora / "uea", help="a folder of UEA sets")
    parser.add_argument("--parley", type=Path, help="the binary; left out, it is built")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.parley is None and args.side != "peers":
            args.parley = Path(folder) / "parley"
            subprocess.run(["go", "build", "-o", args.parley, "./host/cmd/parley"], cwd=ROOT, check=True)
        for part in args.only or PARTS:
            report(part, run(part, args, Path(folder)))
            if part == "scale" and args.side != "peers":
                print(in_process())


if __name__ == "__main__":
    main()
