"""The LSTM that reads a line as a whole: whom it is for, and what it does to the turn."""

import math
from pathlib import Path

import numpy as np
import torch
from lstm import MARKS, Batch, Encoder, write_floats
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from examples import Example

WIDTH, STATE, HIDDEN = 48, 80, 96
ROWS = 61_000  # and those of any other words that start from a vector
# Rows move slowly, so that they keep something of where they started.
ROW_RATE = 0.04
# The line's outputs. The first three share a softmax, and the first SITUATED also see the previous turn.
OUTPUTS = ("machine", "person", "everyone", "unfinished", "reply", "backchannel", "stop", "moment", "familiar")
SITUATED = 5


def targets(examples: list[Example]) -> Tensor:
    """Gives a row for each example, with NaN for what is unknown."""
    rows = []
    for e in examples:
        machine, rest = math.nan if e.machine is None else e.machine, 1 - e.everyone
        labels = [math.nan if (label := getattr(e, name)) is None else label for name in OUTPUTS[3:]]
        rows.append([machine * rest, (1 - machine) * rest, e.everyone, *labels])
    return torch.tensor(rows, dtype=torch.float32)


def line_loss(scores: Tensor, wanted: Tensor) -> Tensor:
    known = ~wanted.isnan()
    wanted = wanted.nan_to_num()
    addressee = -(wanted[:, :3] * scores[:, :3].log_softmax(1)).sum(1) * known[:, 0]
    others = functional.binary_cross_entropy_with_logits(scores[:, 3:], wanted[:, 3:], reduction="none") * known[:, 3:]
    return (1.5 * addressee + others.sum(1)).mean()


def probabilities(scores: Tensor) -> Tensor:
    return torch.cat([scores[:, :3].softmax(1), scores[:, 3:].sigmoid()], 1)


class Network(Encoder):
    """The twin of the language package's line network."""

    def __init__(self, keys: NDArray[np.uint32], words: NDArray[np.uint32], vectors: Tensor) -> None:
        super().__init__(np.union1d(keys, words), WIDTH, STATE, ROW_RATE)
        self.table.data[np.searchsorted(self.keys, words)] = vectors
        self.summary = nn.Linear(4 * STATE + WIDTH, HIDDEN)
        self.alone = nn.Linear(HIDDEN, len(OUTPUTS) - SITUATED)
        self.situation = nn.Linear(HIDDEN + WIDTH, HIDDEN)
        self.situated = nn.Linear(HIDDEN, SITUATED)
        self.ending = nn.Parameter(torch.zeros(MARKS))

    def forward(self, b: Batch) -> Tensor:
        x = functional.dropout(self.embed(b.features), 0.2, self.training)
        states, _ = self.lstm(x)
        pooled = torch.cat([states.max(1).values, states[:, -1, :STATE], states[:, 0, STATE:], x.mean(1)], 1)
        summary = self.summary(functional.dropout(pooled, 0.15, self.training)).relu()
        situation = self.situation(torch.cat([summary, functional.dropout(self.embed(b.context), 0.2, self.training)], 1)).relu()
        scores = torch.cat([self.situated(situation), self.alone(summary)], 1)
        # Final punctuation counts for this one output, so that it cannot give away the others.
        scores[:, OUTPUTS.index("unfinished")] += 4 * self.ending[b.end]
        return scores

    def save(self, path: Path) -> None:
        with path.open("wb") as f:
            self.write(f)
            for layer in (self.summary, self.alone, self.situation, self.situated):
                write_floats(f, layer.weight, layer.bias)
            write_floats(f, 4 * self.ending)
