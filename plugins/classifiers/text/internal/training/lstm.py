"""What the two LSTMs share: their inputs, their first layers, and how they are fitted and saved."""

import json
import math
import struct
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from examples import Before, Example

SLOTS, LAYOUTS, MARKS = 9, 12, 6  # as in the tokens package
CONTEXTS = 18
BATCH = 128


def as_input(e: Example) -> dict[str, object]:
    before = e.before or Before()
    return {
        "Text": e.styled.text, "Names": e.styled.names, "Previous": "".join(before.turns[-1:]), "Earlier": before.turns[:-1],
        "PreviousByAgent": before.by_agent, "PreviousAsked": before.asked,
    }  # fmt: skip


def run_go(model: str, inputs: list[dict[str, object]]) -> bytes:
    lines = "\n".join(json.dumps(line, ensure_ascii=False) for line in inputs).encode()
    command = ["go", "run", "./inputs", model]
    return subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True, cwd=Path(__file__).parent).stdout


class Batch(NamedTuple):
    """Lines of one length."""

    lines: Tensor
    features: Tensor
    layout: Tensor
    called: Tensor
    context: Tensor
    end: Tensor


class Data:
    """Examples as the Go code sees them."""

    def __init__(self, examples: list[Example]) -> None:
        words = np.frombuffer(run_go("tokens", [as_input(e) for e in examples]), "<u4")
        self.lengths, self.ends = np.zeros(len(examples), np.int64), np.zeros(len(examples), np.int64)
        self.context = np.zeros((len(examples), CONTEXTS), np.uint32)
        blocks, called, at = [], list[float](), 0
        for i, e in enumerate(examples):
            length, contexts, self.ends[i] = words[at : at + 3].tolist()
            self.lengths[i], self.context[i, :contexts] = length, words[at + 3 : at + 3 + contexts]
            at += 3 + contexts
            blocks.append(words[at : at + length * (SLOTS + 2)].reshape(length, SLOTS + 2))
            at += length * (SLOTS + 2)
            calls, starts = e.styled.calls, blocks[-1][:, 0].tolist()
            called += [sum(label for a, b, label in calls if a <= start < b) for start in starts] if calls else [0.0] * length
        self.tokens, self.called = np.concatenate(blocks), torch.tensor(called, dtype=torch.float32)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def vocabulary(self, most: int) -> NDArray[np.uint32]:
        """Gives the hashes that get a row, in order. Row 0, for the rest, is all zeros."""
        keys, counts = np.unique(self.tokens[:, 2:], return_counts=True)
        context, uses = np.unique(self.context, return_counts=True)
        context = context[uses >= len(self.lengths) / 4000]
        common = np.argsort(-counts, kind="stable")[: most - len(context)]
        return np.unique(np.concatenate([keys[common[counts[common] >= 4]], context, np.zeros(1, np.uint32)]))

    def batches(self, keys: NDArray[np.uint32], rng: np.random.Generator) -> list[Batch]:
        def rows(hashes: NDArray[np.uint32]) -> Tensor:
            distinct, where = np.unique(hashes, return_inverse=True)
            found = np.searchsorted(keys, distinct).clip(max=len(keys) - 1)
            return torch.from_numpy((found * (keys[found] == distinct)).astype(np.int32)[where].reshape(hashes.shape))

        features, context = rows(self.tokens[:, 2:]), rows(self.context)
        layout = torch.from_numpy((self.tokens[:, 1:2] >> np.arange(LAYOUTS, dtype=np.uint32) & 1).astype(np.uint8))
        batches = []
        for length in np.unique(self.lengths[self.lengths > 0]):
            alike = rng.permutation(np.flatnonzero(self.lengths == length))
            for lines in np.array_split(alike, math.ceil(len(alike) / BATCH)):
                at = torch.from_numpy(self.starts[lines, None] + np.arange(length))
                ends = torch.from_numpy(self.ends[lines])
                batches.append(Batch(torch.from_numpy(lines), features[at], layout[at], self.called[at], context[lines], ends))
        return [batches[i] for i in rng.permutation(len(batches))]


class Encoder(nn.Module):  # type: ignore[misc]
    """The twin of the language package's encoder. Its LSTM reads each token's features, and perhaps more beside them."""

    def __init__(self, keys: NDArray[np.uint32], width: int, state: int, row_rate: float, beside: int = 0) -> None:
        super().__init__()
        self.keys, self.row_rate = keys, row_rate
        self.table = nn.Parameter(torch.randn(len(keys), width) * 0.03 * (torch.arange(len(keys)) > 0)[:, None])
        self.lstm = nn.LSTM(width + beside, state, batch_first=True, bidirectional=True)

    def embed(self, rows: Tensor) -> Tensor:
        bags = rows.reshape(-1, rows.shape[-1])
        used = bags > 0
        offsets = functional.pad(used.sum(1).cumsum(0)[:-1], (1, 0))
        sums = functional.embedding_bag(bags[used].long(), self.table, offsets, mode="sum", sparse=True)
        return sums.reshape(*rows.shape[:-1], -1)

    def write(self, f: BinaryIO) -> None:
        """Writes arrays, each after its length in bytes, in the order in which the language package reads them."""
        table = self.table.detach()
        scales = table.abs().amax(1).clamp(min=1e-9) / 127
        write_array(f, self.keys.astype("<u4"))
        write_floats(f, scales)
        write_array(f, (table / scales[:, None]).round().numpy().astype(np.int8))
        for suffix in ("l0", "l0_reverse"):
            part = {name: getattr(self.lstm, f"{name}_{suffix}") for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}
            write_floats(f, torch.cat([part["weight_ih"], part["weight_hh"]], 1), part["bias_ih"] + part["bias_hh"])


def forget(b: Batch, rarity: Tensor) -> Batch:
    """Hides words at random, rare ones most often, so that the model learns to read lines with words that it never met."""
    features = b.features * (torch.rand(b.features.shape) > rarity[b.features])
    unknown = torch.rand(features.shape[:2]) < 0.02 + 3 * rarity[b.features[:, :, 0]].sub(0.05).clamp(max=0.15)
    features[:, :, :7] *= ~unknown[:, :, None]
    features[:, 1:, 1] *= ~unknown[:, :-1]
    features[:, :, 1] *= torch.rand(features.shape[:2]) > 0.25
    context = b.context.clone()
    context[:, 1:] *= torch.rand(context[:, 1:].shape) > 0.15
    return b._replace(features=features, context=context)


def fit(network: Encoder, data: Data, loss: Callable[[Tensor, Batch], Tensor], epochs: int, seed: int) -> None:
    """The loss is the mean over a batch's lines, given the network's scores."""
    rng = np.random.default_rng(seed)
    dense = torch.optim.AdamW([p for p in network.parameters() if p is not network.table], weight_decay=0.03, fused=True)
    squares = torch.full((len(network.table),), 1e-7)
    for epoch in range(epochs):
        batches = data.batches(network.keys, rng)
        counts = torch.bincount(torch.cat([b.features.flatten() for b in batches]), minlength=len(network.table))
        rarity = 0.05 + 0.5 / (1 + counts / (len(data.lengths) / 60_000))
        for i, b in enumerate(batches):
            done = (epoch + i / len(batches)) / epochs
            pace = min(0.05 + done / 0.02, 1 - done)
            (loss(network(forget(b, rarity)), b) * len(b.lines) / BATCH).backward()
            step_table(network.table, squares, network.row_rate * math.sqrt(pace))
            if i % 2:  # lines of one length are alike, so each step sees two lengths
                dense.param_groups[0]["lr"] = 4e-3 * pace
                nn.utils.clip_grad_norm_(dense.param_groups[0]["params"], 2)
                dense.step()
                dense.zero_grad()
    network.eval()


def step_table(table: Tensor, squares: Tensor, rate: float) -> None:
    """Takes an Adagrad step on just the rows that a batch used."""
    with torch.no_grad():
        rows, where = table.grad._indices()[0].unique(return_inverse=True)
        gradient = torch.zeros(len(rows), table.shape[1]).index_add_(0, where, table.grad._values())
        squares[rows] += gradient.square().mean(1)
        table.index_add_(0, rows, gradient * (-rate / squares[rows].sqrt())[:, None])
        table.grad = None


def predict(network: Encoder, data: Data) -> Iterator[tuple[Batch, Tensor]]:
    with torch.no_grad():
        for b in data.batches(network.keys, np.random.default_rng(0)):
            yield b, network(b)


def write_array(f: BinaryIO, values: NDArray[np.generic]) -> None:
    f.write(struct.pack("<I", values.nbytes) + values.tobytes())


def write_floats(f: BinaryIO, *tensors: Tensor) -> None:
    for tensor in tensors:
        write_array(f, tensor.detach().numpy().astype("<f4"))
