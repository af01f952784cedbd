"""The heads that judge a line in any language from the sentence encoder's states."""

import math
from pathlib import Path

import numpy as np
import torch
from compact import OUTPUTS, line_loss, targets
from lstm import run_go, write_floats
from torch import Tensor, nn

from examples import SHARES, Example, Sampler

# The compact model's outputs, less those that need the previous turn or describe that model itself.
COLUMNS = [i for i, name in enumerate(OUTPUTS) if name not in ("reply", "familiar")]
HIDDEN = 256
BATCH = 256
# Noise on the scaled states stands in for the shift from one language to another.
NOISE = 0.8


def draw(sampler: Sampler, count: int) -> list[Example]:
    """Gives half English, and half languages that each have as much chat as requests."""
    english = {source: share for source, share in SHARES.items() if not source.startswith("foreign")}
    foreign = {"foreign request": 4, "foreign query": 4, "foreign chat": 4, "foreign remark": 3, "foreign phrase": 2}
    return sampler.mixture(count // 2, english | {"remark": 2}) + sampler.mixture(count // 2, foreign)


def encode(examples: list[Example]) -> Tensor:
    """Encodes each line once, since written lines are drawn many times."""
    _, first, which = np.unique([repr(e.styled[:2]) for e in examples], return_index=True, return_inverse=True)
    states = run_go("multilingual", [{"Text": examples[i].styled.text, "Names": examples[i].styled.names} for i in first])
    return torch.from_numpy(np.frombuffer(states, "<f4").reshape(len(first), -1)[which])


def wanted(examples: list[Example]) -> Tensor:
    """Gives the labels that the line bears out alone: its addressee is unknown where the turn before decides it."""
    rows = targets(examples)[:, COLUMNS]
    rows[[e.depends_on_context for e in examples], :3] = math.nan
    return rows


def fit(states: Tensor, labels: Tensor, epochs: int) -> nn.Sequential:
    mean, spread = states.mean(0), states.std(0)
    states = (states - mean) / spread
    heads = nn.Sequential(nn.Linear(states.shape[1], HIDDEN), nn.ReLU(), nn.Dropout(0.2), nn.Linear(HIDDEN, len(COLUMNS)))
    optimiser = torch.optim.AdamW(heads.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=epochs * math.ceil(len(states) / BATCH))
    for _ in range(epochs):
        for rows in torch.randperm(len(states)).split(BATCH):
            x = states[rows] + NOISE * torch.randn(len(rows), states.shape[1])
            # The last piece says much where the verb comes last, but carries over less well than the mean.
            x[:, x.shape[1] // 2 :] *= torch.rand(len(rows), 1) < 0.5
            line_loss(heads(x), labels[rows]).backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    with torch.no_grad():  # so that the Go code need not scale the states
        heads[0].weight /= spread
        heads[0].bias -= heads[0].weight @ mean
    return heads.eval()


def save(heads: nn.Sequential, path: Path) -> None:
    with path.open("wb") as f:
        write_floats(f, heads[0].weight, heads[0].bias, heads[-1].weight, heads[-1].bias)
