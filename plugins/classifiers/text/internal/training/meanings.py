"""Starts the compact model's words near others of like meaning, so that it generalises from few lines."""

import re
from collections import Counter

import numpy as np
import torch
from lstm import Data
from multilingual import encode
from numpy.typing import NDArray
from styles import Styled
from torch import Tensor
from torch.nn import functional

from examples import Example

WORDS = 30_000
SCALE = 0.4


def word_vectors(examples: list[Example], width: int) -> tuple[NDArray[np.uint32], Tensor]:
    """Gives the commonest words' hashes, and the principal components of the sentence encoder's states for them."""
    counts = Counter(word for e in examples for word in re.findall(r"[\w']+", e.styled.text.lower()))
    words = [Example(word, None, styled=Styled(word, [], [], False)) for word, _ in counts.most_common(WORDS)]
    data = Data(words)
    single = np.flatnonzero(data.lengths == 1)
    keys, first = np.unique(data.tokens[data.starts[single], 2], return_index=True)
    states = encode([words[i] for i in single[first]]).chunk(2, 1)[0]
    left, spreads, _ = torch.linalg.svd(functional.normalize(states - states.mean(0)), full_matrices=False)
    return keys, functional.normalize(left[:, :width] * spreads[:width].sqrt()) * SCALE * width**0.5
