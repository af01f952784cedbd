"""Reads the model-labelled lines in lines/, and fills in their choices and slots.

`== KIND LANGUAGE` starts a section. In a line, {a|b} is a choice, <slot> is one of a slot's entries, @ is a name
that is called, % is a name that is mentioned, and [word] is an ordinary word that may be taken for a name.
` ¦ ` separates lines that share a row.
"""

import random
import re
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

from sources import held_out

CHOICE = re.compile(r"\{([^{}]*)\}")
SLOT = re.compile(r"<(\w+)>")
ONSETS = "b br c ch d f g gr h j k kl l m n p r s sh st t th v w y z".split()
RIMES = "a an ar e el en er i ia in is o on or os u um ey ock ett ville ton berg".split()


def plain(text: str) -> str:
    """Gives text as a recogniser writes it."""
    return " ".join(re.sub(r"[.,;:!?…\"—。、，？！]", " ", text.lower()).split())


def line_held_out(text: str) -> bool:
    """Stock phrases are too few to hold any out."""
    return len(plain(text).encode()) > 24 and held_out(plain(text))


class Written:
    """The templates, by kind and language. Training adds corpus words to the slots noun, phrase and clause."""

    def __init__(self, folder: Path = Path(__file__).parent / "lines") -> None:
        self.templates: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.slots: dict[str, list[str]] = defaultdict(list)
        for path in sorted(folder.glob("*.txt")):
            kind = name = ""
            for row in path.read_text(encoding="utf-8").splitlines():
                if row.startswith("== "):
                    _, kind, name = row.split()
                elif row and not row.startswith("#") and kind == "slot":
                    self.slots[name] += row.split(", ")
                elif row and not row.startswith("#"):
                    self.templates[kind, name] += row.split(" ¦ ")
        self.slots["request"] = self.templates["request", "en"]
        self.slots["question"] = [t for t in self.templates["character", "en"] if t.endswith("?") and "%" not in t]
        self.slots["noun"] = list(self.slots["thing"])
        self.slots["phrase"] = ["<colour> <noun>"]
        self.slots["clause"] = ["the <noun> is in the <room>"]
        self.slots["title"] = ["<phrase>", "<phrase>", "the <noun> of <rare>", "<noun> <noun>", "<rare> <noun>", "<rare>"]
        # A longer template has more choices, and so is drawn more often.
        self.weights = {key: list(accumulate(8 + t.count("|") for t in ts)) for key, ts in self.templates.items()}

    def fill(self, template: str, rng: random.Random) -> str:
        """Makes every choice and fills every slot. Names are left as @ and %, and a space at either end is kept for joining."""

        def slot(match: re.Match[str]) -> str:
            if match[1] == "rare":
                return "".join(rng.choice(ONSETS) + rng.choice(RIMES) for _ in range(rng.randint(1, 3))).title()
            if match[1] == "coined":  # a name that is spelled as real ones are, and that no model can have learned
                first, second = rng.sample(self.slots["name"], 2)
                return first[: len(first) // 2 + 1] + second[len(second) // 2 :]
            return rng.choice(self.slots[match[1]])

        while "{" in template or SLOT.search(template):
            while "{" in template:
                template = CHOICE.sub(lambda match: rng.choice(match[1].split("|")), template)
            template = SLOT.sub(slot, template)
        return re.sub(r" (?=[ .,?!])", "", template)

    def draw(self, kind: str, language: str, rng: random.Random, held: bool = False) -> str:
        """Gives a line of a kind: one that training may use, or one that it never does."""
        for _ in range(200):
            template = rng.choices(self.templates[kind, language], cum_weights=self.weights[kind, language])[0]
            if line_held_out(text := self.fill(template, rng).strip()) == held:
                break
        return text

    def conversations(self, held: bool) -> list[list[str]]:
        """Gives the turns of each conversation that training may use, or of each that it never does."""
        return [row.split(" / ") for row in self.templates["conversation", "en"] if held_out(row, 6) == held]

    def exchange(self, kind: str, language: str, rng: random.Random, held: bool = False) -> tuple[str, str]:
        """Gives a turn and one of the lines that may follow it, with their choices and slots still open.

        Whole rows are held out, so that short answers are among them. A turn that has choices never is.
        """
        for _ in range(200):
            turn, lines = rng.choice(self.templates[kind, language]).split(" => ")
            if (held_out(plain(turn)) and "{" not in turn) == held:
                break
        return turn, rng.choice(lines.split(" / "))
