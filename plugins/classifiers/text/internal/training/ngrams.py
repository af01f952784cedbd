"""Linear models over runs of words: whether a line is for a machine, whether a request is unfinished, and how rare a word is."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from lstm import run_go, write_array
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sources import commands
from styles import FILLER, Styled

from examples import SHARES, TALK, Example, Sampler

Floats = NDArray[np.float64]
# How much each point in a command to a robot counts: a real pause, and a word after which the speaker went straight on.
REAL_PAUSE, NO_PAUSE = 5, 0.1
COMMON = 1 / 200


class Linear(NamedTuple):
    keys: NDArray[np.uint32]
    weights: Floats
    bias: float


class Line(NamedTuple):
    styled: Styled
    label: float
    weight: float = 1


def as_said(text: str) -> Styled:
    return Styled(FILLER.sub("", text).strip(), [], [], False)


def table(model: str, lines: list[Line], rarest: int) -> tuple[NDArray[np.uint32], sparse.csr_array, Floats]:
    """Gives the hashes that enough lines have, which lines have them, and how many each line has in all."""
    words = np.frombuffer(run_go(model, [{"Text": line.styled.text, "Names": line.styled.names} for line in lines]), "<u4")
    heads = [0]
    for _ in lines:
        heads.append(heads[-1] + 1 + int(words[heads[-1]]))
    keys, columns, counts = np.unique(np.delete(words, heads[:-1]), return_inverse=True, return_counts=True)
    starts = np.array(heads) - np.arange(len(heads))
    x = sparse.csr_array((np.ones(len(columns)), columns, starts))
    return keys[counts >= rarest], x[:, counts >= rarest], np.diff(starts).clip(min=1).astype(float)


def regress(x: sparse.csr_array, yes: Floats, no: Floats, strength: float) -> tuple[Floats, float]:
    """Fits rows that count for each class by a weight."""
    rows = np.concatenate([np.flatnonzero(yes), np.flatnonzero(no)])
    labels = np.arange(len(rows)) < np.count_nonzero(yes)
    fitted = LogisticRegression(C=strength, max_iter=200).fit(x[rows], labels, np.concatenate([yes[yes > 0], no[no > 0]]))
    return fitted.coef_[0], fitted.intercept_[0]


def masses(lines: list[Line]) -> tuple[Floats, Floats]:
    labels, weights = np.array([(line.label, line.weight) for line in lines]).T
    return labels * weights, (1 - labels) * weights


def draw(sampler: Sampler, count: int) -> list[Example]:
    """Gives English lines whose labels do not rest on the turn before."""
    english = {source: share for source, share in SHARES.items() if not source.startswith("foreign")}
    return [e for e in sampler.mixture(count, english) if not e.depends_on_context]


def talk_lines(sampler: Sampler) -> list[Line]:
    return [Line(as_said(c.utterances[i].text), 0) for source in TALK for c, i in sampler.said[source]]


def wording_lines(examples: list[Example], sampler: Sampler) -> list[Line]:
    """Gives each line once, so that a small source or a template with few choices is not learned by heart."""
    lines = [Line(e.styled, e.machine) for e in examples if e.machine is not None]
    lines += talk_lines(sampler)
    lines += [Line(as_said(text), 1) for texts in sampler.requests.values() for text in texts]
    return list({"".join(filter(str.isalnum, line.styled.text.lower())): line for line in lines}.values())


def fit_wording(lines: list[Line]) -> Linear:
    """Takes the mean of a logistic regression and naive Bayes, which is the better of the two on rare words."""
    keys, x, sizes = table("wording", lines, rarest=5)
    yes, no = masses(lines)
    no *= yes.sum() / no.sum()
    weights, bias = regress(sparse.diags_array(sizes**-0.5) @ x, yes, no, strength=10)
    in_requests, in_talk = yes @ x, no @ x
    ratios = np.log((in_requests + 0.1) / (in_talk * in_requests.sum() / in_talk.sum() + 0.1))
    return Linear(keys, (weights + ratios) / 2, bias / 2)


def command_lines(sampler: Sampler) -> Iterator[Line]:
    """Gives every start of every command to the robot. They show where commands go on far more often than pauses do."""
    for conversation in {id(c): c for c, _ in sampler.said["scout"]}.values():
        for pieces in commands(conversation):
            said: list[str] = []
            for i, piece in enumerate(pieces):
                words = as_said(piece).text.split()
                for n, word in enumerate(words, 1):
                    said.append(word)
                    paused = n == len(words)
                    weight = NO_PAUSE if not paused else REAL_PAUSE if len(pieces) > 1 else 1
                    yield Line(as_said(" ".join(said)), not paused or i < len(pieces) - 1, weight)


def fit_ending(examples: list[Example], sampler: Sampler) -> Linear:
    asked = (e for e in examples if e.unfinished is not None and e.machine != 0 and e.source not in ("scout", *TALK))
    lines = [*command_lines(sampler), *(Line(e.styled, float(e.unfinished or 0), 0.3) for e in asked)]
    keys, x, _ = table("ending", lines, rarest=4)
    return Linear(keys, *regress(x, *masses(lines), strength=0.3))


def fit_rarity(sampler: Sampler) -> Linear:
    """Gives how many times e a word is rarer than one that the share COMMON of lines hold."""
    lines = talk_lines(sampler)
    keys, x, _ = table("stems", lines, rarest=3)
    rarity = np.log(COMMON * len(lines) / (np.append(x.sum(0), 0) + 10)).clip(min=0)
    return Linear(keys, rarity[:-1] - rarity[-1], rarity[-1])


def save(models: list[Linear], path: Path) -> None:
    """Writes the weights as signed bytes."""
    with path.open("wb") as f:
        for model in models:
            scale = np.abs(model.weights).max() / 127
            write_array(f, model.keys.astype("<u4"))
            write_array(f, (model.weights / scale).round().astype(np.int8))
            write_array(f, np.array([scale, model.bias], "<f4"))
