"""Varies how a line is written, in the same way whatever its class, and puts names into it."""

import random
import re
from typing import NamedTuple

from written import Written

UNSPACED = ("ja", "zh", "th")
QUESTION = re.compile(
    r"(?i)((so|and|well|but|okay|oh|um|uh|now),? )*"
    r"(what|how|where|when|who|why|which|is|are|do|does|did|can|could|would|will|should|have you|shall)\b"
)
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
DIGITS = {word: str(n) for n, word in enumerate(NUMBERS)} | {"fifteen": "15", "twenty": "20", "thirty": "30", "ninety": "90"}
WORDS = {digits: word for word, digits in DIGITS.items()}
SPELLINGS = {"okay": "ok", "ok": "okay", "um-hum": "mm-hmm", "alright": "all right", "gonna": "going to", "what's": "what is"}
FILLER = re.compile(r"(?i)(?<![\w-])(u[hm]+|erm?)(?![\w-])[,.]? ?")
# A name's text lies between two marks, the first of which says what it is.
CALLED, STRANGER, MENTIONED, END, TRADE = "\x01", "\x02", "\x03", "\x04", "\x05"
MARKED = re.compile("([\x01-\x03\x05])(.*?)\x04")
# A trade that matches no member may be someone else, or a member under another name.
TRADE_IS_STRANGER = 0.55


class Styled(NamedTuple):
    text: str
    names: list[dict[str, float]]  # as the host would match them
    calls: list[tuple[int, int, float]]  # the bytes of each call, whether matched or not, and its label
    stranger: bool


class Stylist:
    def __init__(self, written: Written, rng: random.Random) -> None:
        self.written, self.rng = written, rng
        self.namelike = {name.lower() for slot in ("name", "wordname") for name in written.slots[slot]}

    def fill(self, template: str) -> str:
        return self.written.fill(template, self.rng)

    def member(self) -> str:
        forms = ["<name>", "<wordname>", "<coined>", "{Old|Captain|Doctor|<name>} <surname>"]
        return self.fill(self.rng.choices(forms, [45, 27, 23, 5])[0])

    def add_call(self, text: str, language: str, at_end: float) -> str:
        """Calls someone at the start of the line, at its end, or between two of its sentences or clauses."""
        if self.rng.random() < at_end and len(text.split()) < 14:
            body = text.rstrip(".?!。？！")
            return f"{body}, @{text[len(body) :]}"
        if ". " in text and self.rng.random() < 0.4:
            return text.replace(". ", self.rng.choice([". @, ", ", @. "]), 1)
        if text.count(", ") == 1 and "%" not in text and self.rng.random() < 0.6:
            return text.replace(", ", ", @, ")
        if language == "en":
            return self.fill("{Hey |Hey, |Hi |Okay |So |Oh |Excuse me |And |Um, |Well, |<preamble>, |<preamble>, ||||||||||||||}@{,|,|,|,|,|,|!|!|.} ") + text
        return self.fill("@{さん|ちゃん|くん||}、" if language == "ja" else "{Hey |||||}@, ") + text

    def place_names(self, text: str, strangers: float) -> str:
        """Replaces @ and % by marked names."""

        def call(_: re.Match[str]) -> str:
            roll = self.rng.random()
            if roll < strangers:
                forms = ["<name>", "<family>", "<honorific> {<surname>|<name>}", "<coined>"]
                return STRANGER + self.fill(self.rng.choices(forms, [45, 17, 20, 18])[0]) + END
            return TRADE + self.fill("<trade>") + END if roll < 1.2 * strangers else CALLED + self.member() + END

        text = re.sub("@", call, text)
        text = re.sub(r"\[(.*?)\]", lambda m: MENTIONED + m[1] + END if self.rng.random() < 0.8 else m[1], text)

        def mention(_: re.Match[str]) -> str:
            return MENTIONED + self.member() + END if self.rng.random() < 0.6 else self.fill("{<name>|<name>|<name>|<family>|<coined>|<honorific> <surname>|<noun>}")

        return re.sub(r"(?<!\d)%", mention, text)

    def mistake_words(self, text: str) -> str:
        """Marks words that the host might take for a member's name."""
        if END in text and self.rng.random() < 0.8:
            return text
        words = text.split(" ")
        unlucky = self.rng.randrange(len(words)) if self.rng.random() < 0.06 else -1
        inside = False
        for i, word in enumerate(words):
            core = word.rstrip(".,?!")
            inside = inside or bool(re.match("[\x01-\x03\x05]", word))
            # A name that is set apart stands where a call stands, so it is no example of ordinary use.
            apart = (i < 2 or words[i - 1].endswith(tuple(",.?!"))) and (word != core or i == len(words) - 1)
            likely = core.lower() in self.namelike and not apart and self.rng.random() < 0.7
            if not inside and core.isalpha() and 2 < len(core) < 10 and (likely or i == unlucky):
                words[i] = MENTIONED + ("" if likely else "~") + core + END + word[len(core) :]
            inside = inside and END not in word
        return " ".join(words)

    def respell(self, text: str) -> str:
        """Evens out what differs between English sources: fillers, numerals and spellings."""
        rng = self.rng
        if rng.random() < 0.85:
            text = FILLER.sub("", text).strip() or text
        words = text.split()
        if rng.random() < 0.4:
            table = rng.choice([DIGITS, WORDS]) | SPELLINGS
            words = [table.get(core := word.rstrip(".,?!").lower(), core) + word[len(core) :] for word in words]
        if len(words) > 2 and rng.random() < 0.05:
            i = rng.randrange(len(words) - 1)
            words.insert(i, rng.choice(["um", "uh", words[i] if words[i].isalpha() else "uh"]))
        text = " ".join(words)
        return text.replace("'", " '") if rng.random() < 0.02 else text

    def punctuate(self, text: str, unfinished: bool, bare: float) -> str:
        """Writes the line as typed, or as one of several recognisers would."""
        rng = self.rng
        if rng.random() < bare:
            text = text.replace("'", "") if rng.random() < 0.3 else text
            return re.sub(r"[.,;:!?…。、，？！]+", " ", text.lower()).strip()
        if rng.random() < 0.2:
            text = re.sub(",", lambda _: rng.choice(["", "", ","]), text)
        body = text.rstrip(".,?!…。？！ ")
        if unfinished:
            return body + rng.choices(["", "...", ",", ".", "?"], [40, 32, 8, 18, 2])[0]
        end = text[len(body) :] or ("?" if QUESTION.match(text) else ".")
        return body + rng.choices([end, "", "!", "..."], [80, 15, 4, 1])[0]

    def mishear(self, name: str) -> str:
        """Changes or drops one letter."""
        i = self.rng.randrange(len(name))
        return name[:i] + self.rng.choice(["", *"aeioulnrtd"]) + name[i + 1 :] if len(name) > 3 and name.isalpha() else name

    def unmark(self, marked: str) -> Styled:
        text, names, calls, last = "", list[dict[str, float]](), [], 0
        for m in MARKED.finditer(marked):
            text += marked[last : m.start()]
            name, start, last = m[2].lstrip("~"), len(text.encode()), m.end()
            # Without its apostrophe, a possessive is only near the name.
            near = marked[last : last + 1] == "s" or self.rng.random() < (0.85 if m[2].startswith("~") else 0.25 if m[1] == CALLED else 0.15)
            if near and m[1] == CALLED and self.rng.random() < 0.7:
                name = self.mishear(name)
            text += name
            end = start + len(name.encode())
            if m[1] in (CALLED, MENTIONED):
                names.append({"From": start, "To": end, "Match": 0.8 if near else 1})
            if m[1] != MENTIONED:
                calls.append((start, end, TRADE_IS_STRANGER if m[1] == TRADE else 1.0))
        return Styled(text + marked[last:], names, calls, STRANGER in marked)

    def style(self, text: str, language: str, unfinished: bool, strangers: float, bare: float) -> Styled:
        """Styles a line. Strangers is the share of calls that match no member, and bare that of lines with no punctuation."""
        text = self.respell(text) if language == "en" else text.strip()
        return self.unmark(self.punctuate(self.mistake_words(self.place_names(text, strangers)), unfinished, bare))
