"""Rebuilds the weights in ../language, and scores them on lines that they were not fitted on."""

import argparse
from pathlib import Path

import calls
import compact
import lstm
import multilingual
import ngrams
import numpy as np
import torch
from meanings import word_vectors
from torch import Tensor

from examples import SHARES, Example, Sampler, read_corpora

SEED = 1
WEIGHTS = Path(__file__).parent.parent / "language"
COMPACT_LINES, COMPACT_EPOCHS = 520_000, 3
CALL_LINES, CALL_EPOCHS = 800_000, 2
NGRAM_LINES = 500_000
ENCODER_LINES, ENCODER_EPOCHS = 120_000, 6


def report(examples: list[Example], probabilities: Tensor, outputs: list[str]) -> None:
    """Prints the share of each source's lines for which each output is over a half."""
    sources = np.array([e.source for e in examples])
    print(" " * 16, *(f"{name:>11}" for name in outputs))
    for source in dict.fromkeys(sources):
        print(f"{source:16}", *(f"{share:11.3f}" for share in (probabilities[sources == source] > 0.5).float().mean(0)))


def train_compact(training: Sampler, held: Sampler) -> None:
    examples = training.mixture(COMPACT_LINES, SHARES)
    data, wanted = lstm.Data(examples), compact.targets(examples)
    network = compact.Network(data.vocabulary(compact.ROWS), *word_vectors(examples, compact.WIDTH))
    lstm.fit(network, data, lambda scores, batch: compact.line_loss(scores, wanted[batch.lines]), COMPACT_EPOCHS, SEED)
    network.save(WEIGHTS / "compact.bin")
    examples = [held.example(source) for source in SHARES for _ in range(500)]
    scores = torch.zeros(len(examples), len(compact.OUTPUTS))
    for batch, batch_scores in lstm.predict(network, lstm.Data(examples)):
        scores[batch.lines] = batch_scores
    report(examples, compact.probabilities(scores), list(compact.OUTPUTS))


def train_calls(training: Sampler, held: Sampler) -> None:
    training.for_calls = held.for_calls = True
    data = lstm.Data(training.mixture(CALL_LINES, calls.SHARES))
    network = calls.Network(data.vocabulary(calls.ROWS))
    lstm.fit(network, data, calls.loss, CALL_EPOCHS, SEED)
    network.save(WEIGHTS / "calls.bin")
    examples = [held.example(source) for source in calls.SHARES for _ in range(1000)]
    errors = torch.zeros(len(examples), 2)
    for batch, scores in lstm.predict(network, lstm.Data(examples)):
        errors[batch.lines] = torch.stack([(batch.called - scores.sigmoid()).amax(1), (scores.sigmoid() - batch.called).amax(1)], 1)
    report(examples, errors, ["missed", "invented"])


def train_ngrams(training: Sampler, _: Sampler) -> None:
    examples = ngrams.draw(training, NGRAM_LINES)
    wording, ending = ngrams.fit_wording(ngrams.wording_lines(examples, training)), ngrams.fit_ending(examples, training)
    ngrams.save([wording, ending, ngrams.fit_rarity(training)], WEIGHTS / "ngrams.bin")


def train_multilingual(training: Sampler, held: Sampler) -> None:
    examples = multilingual.draw(training, ENCODER_LINES)
    heads = multilingual.fit(multilingual.encode(examples), multilingual.wanted(examples), ENCODER_EPOCHS)
    multilingual.save(heads, WEIGHTS / "multilingual.bin")
    examples = [held.example(source) for source in ("foreign request", "foreign chat", "foreign other") for _ in range(500)]
    with torch.no_grad():
        scores = heads(multilingual.encode(examples))
    report(examples, compact.probabilities(scores), [compact.OUTPUTS[i] for i in multilingual.COLUMNS])


def main() -> None:
    models = {"compact": train_compact, "calls": train_calls, "ngrams": train_ngrams, "multilingual": train_multilingual}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, help="the folder of the corpora's archives")
    parser.add_argument("--only", choices=models, help="rebuild one model")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # more threads would add up in a different order each time
    conversations, requests = read_corpora(arguments.sources)
    for name in [arguments.only] if arguments.only else models:
        torch.manual_seed(SEED)
        models[name](Sampler(conversations, requests, SEED), Sampler(conversations, requests, SEED, held=True))


if __name__ == "__main__":
    main()
