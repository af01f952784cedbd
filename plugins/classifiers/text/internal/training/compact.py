"""The compact model: embeddings of a token's features, an LSTM in each direction, and small heads."""

import json
import math
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from examples import Before, Example

SLOTS, LAYOUTS, MARKS = 9, 11, 6  # as in the tokens package
CONTEXTS = 18
WIDTH, STATE, HIDDEN = 48, 80, 96
MAX_ROWS = 80_000
BATCH = 128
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
        words = np.frombuffer(run_go("compact", [as_input(e) for e in examples]), "<u4")
        self.targets = targets(examples)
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

    def vocabulary(self) -> NDArray[np.uint32]:
        """Gives the hashes that get a row, in order. Row 0, for the rest, is all zeros."""
        keys, counts = np.unique(self.tokens[:, 2:], return_counts=True)
        context, uses = np.unique(self.context, return_counts=True)
        context = context[uses >= len(self.lengths) / 4000]
        common = np.argsort(-counts, kind="stable")[: MAX_ROWS - len(context)]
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


class Network(nn.Module):  # type: ignore[misc]
    """The twin of the language package's network."""

    def __init__(self, keys: NDArray[np.uint32]) -> None:
        super().__init__()
        self.keys = keys
        self.table = nn.Parameter(torch.randn(len(keys), WIDTH) * 0.03 * (torch.arange(len(keys)) > 0)[:, None])
        self.lstm = nn.LSTM(WIDTH, STATE, batch_first=True, bidirectional=True)
        self.summary = nn.Linear(4 * STATE + WIDTH, HIDDEN)
        self.alone = nn.Linear(HIDDEN, len(OUTPUTS) - SITUATED)
        self.situation = nn.Linear(HIDDEN + WIDTH, HIDDEN)
        self.situated = nn.Linear(HIDDEN, SITUATED)
        self.ending = nn.Parameter(torch.zeros(MARKS))
        self.token = nn.Linear(2 * STATE + LAYOUTS, 32)
        self.call = nn.Linear(32, 1)

    def embed(self, rows: Tensor) -> Tensor:
        bags = rows.reshape(-1, rows.shape[-1])
        used = bags > 0
        offsets = functional.pad(used.sum(1).cumsum(0)[:-1], (1, 0))
        sums = functional.embedding_bag(bags[used].long(), self.table, offsets, mode="sum", sparse=True)
        return sums.reshape(*rows.shape[:-1], WIDTH)

    def forward(self, b: Batch) -> tuple[Tensor, Tensor]:
        """Gives the scores of each line, and of each token as a call."""
        x = self.embed(b.features)
        states, _ = self.lstm(x)
        pooled = torch.cat([states.max(1).values, states[:, -1, :STATE], states[:, 0, STATE:], x.mean(1)], 1)
        summary = self.summary(functional.dropout(pooled, 0.15, self.training)).relu()
        situation = self.situation(torch.cat([summary, self.embed(b.context)], 1)).relu()
        scores = torch.cat([self.situated(situation), self.alone(summary)], 1)
        # Final punctuation counts for this one output, so that it cannot give away the others.
        scores[:, OUTPUTS.index("unfinished")] += 4 * self.ending[b.end]
        # Noisy states make the head lean on punctuation, which carries over to frames that it never met.
        states = functional.dropout(states, 0.4, self.training)
        return scores, self.call(self.token(torch.cat([states, b.layout.float()], 2)).relu())[:, :, 0]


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


def fit(data: Data, epochs: int, seed: int) -> Network:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = Network(data.vocabulary())
    dense = torch.optim.AdamW([p for p in network.parameters() if p is not network.table], weight_decay=0.03, fused=True)
    squares = torch.full((len(network.table),), 1e-7)
    for epoch in range(epochs):
        batches = data.batches(network.keys, rng)
        counts = torch.bincount(torch.cat([b.features.flatten() for b in batches]), minlength=len(network.table))
        rarity = 0.05 + 0.5 / (1 + counts / (len(data.lengths) / 60_000))
        for i, b in enumerate(batches):
            done = (epoch + i / len(batches)) / epochs
            pace = min(0.05 + done / 0.02, 1 - done)
            scores, calls = network(forget(b, rarity))
            call_loss = functional.binary_cross_entropy_with_logits(calls, b.called, reduction="sum") / len(calls)
            ((line_loss(scores, data.targets[b.lines]) + call_loss) * len(calls) / BATCH).backward()
            step_table(network.table, squares, 0.1 * math.sqrt(pace))
            if i % 2:  # lines of one length are alike, so each step sees two lengths
                dense.param_groups[0]["lr"] = 4e-3 * pace
                nn.utils.clip_grad_norm_(dense.param_groups[0]["params"], 2)
                dense.step()
                dense.zero_grad()
    network.eval()
    return network


def step_table(table: Tensor, squares: Tensor, rate: float) -> None:
    """Takes an Adagrad step on just the rows that a batch used."""
    with torch.no_grad():
        rows, where = table.grad._indices()[0].unique(return_inverse=True)
        gradient = torch.zeros(len(rows), WIDTH).index_add_(0, where, table.grad._values())
        squares[rows] += gradient.square().mean(1)
        table.index_add_(0, rows, gradient * (-rate / squares[rows].sqrt())[:, None])
        table.grad = None


def predict(network: Network, data: Data) -> Iterator[tuple[Batch, Tensor, Tensor]]:
    with torch.no_grad():
        for b in data.batches(network.keys, np.random.default_rng(0)):
            yield b, *network(b)


def write_array(f: BinaryIO, values: NDArray[np.generic]) -> None:
    f.write(struct.pack("<I", values.nbytes) + values.tobytes())


def write_floats(f: BinaryIO, *tensors: Tensor) -> None:
    for tensor in tensors:
        write_array(f, tensor.detach().numpy().astype("<f4"))


def save(network: Network, path: Path) -> None:
    """Writes arrays, each after its length in bytes, in the order in which the language package reads them."""
    table = network.table.detach()
    scales = table.abs().amax(1).clamp(min=1e-9) / 127
    with path.open("wb") as f:
        write_array(f, network.keys.astype("<u4"))
        write_floats(f, scales)
        write_array(f, (table / scales[:, None]).round().numpy().astype(np.int8))
        for suffix in ("l0", "l0_reverse"):
            part = {name: getattr(network.lstm, f"{name}_{suffix}") for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}
            write_floats(f, torch.cat([part["weight_ih"], part["weight_hh"]], 1), part["bias_ih"] + part["bias_hh"])
        for layer in (network.summary, network.alone, network.situation, network.situated, network.token, network.call):
            write_floats(f, layer.weight, layer.bias)
        write_floats(f, 4 * network.ending)
