"""The LSTM that tells whether each word of a line is a call. Unlike the compact one, it reads the punctuation."""

from pathlib import Path

import numpy as np
import torch
from lstm import LAYOUTS, Batch, Encoder, write_floats
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

WIDTH, STATE, HIDDEN = 32, 48, 48
ROWS, ROW_RATE = 20_000, 0.1
# The share of training that each source or kind of written line gets.
SHARES = {
    "naming": 24, "called talk": 13, "mentioned talk": 11, "mentioned line": 5, "roles": 3, "bare call": 0.6,
    "character": 8, "household": 8, "chat": 1.5, "group": 1.5, "request": 5, "slurp": 3, "clinc": 2, "scout": 0.5, "taskmaster": 0.5,
    "switchboard": 2, "ami": 2, "multicat": 1, "exchange": 2, "answer": 3, "name as answer": 1.5, "interruption": 1.5,
    "backchannel": 1, "stop": 1, "silence": 0.5, "moment": 0.4, "everyone": 0.4, "noise": 0.3,
    "conversation": 3, "foreign request": 4, "foreign chat": 3, "foreign phrase": 1, "foreign other": 2,
}  # fmt: skip


class Network(Encoder):
    """The twin of the language package's call network. It sees the previous turn, since a name may be an answer."""

    def __init__(self, keys: NDArray[np.uint32]) -> None:
        super().__init__(keys, WIDTH, STATE, ROW_RATE, beside=LAYOUTS)
        self.token = nn.Linear(2 * STATE + LAYOUTS + WIDTH, HIDDEN)
        self.call = nn.Linear(HIDDEN, 1)

    def forward(self, b: Batch) -> Tensor:
        layout = b.layout.float()
        states, _ = self.lstm(torch.cat([functional.dropout(self.embed(b.features), 0.1, self.training), layout], 2))
        context = self.embed(b.context)[:, None].expand(-1, states.shape[1], -1)
        return self.call(self.token(torch.cat([functional.dropout(states, 0.2, self.training), layout, context], 2)).relu())[:, :, 0]

    def save(self, path: Path) -> None:
        with path.open("wb") as f:
            self.write(f)
            write_floats(f, self.token.weight, self.token.bias, self.call.weight, self.call.bias)


def loss(scores: Tensor, b: Batch) -> Tensor:
    return functional.binary_cross_entropy_with_logits(scores, b.called, reduction="sum") / len(scores)
