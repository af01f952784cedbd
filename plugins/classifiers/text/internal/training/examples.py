"""Draws labelled examples from the corpora and the written lines, each with turns before it."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path

import sources
from insertions import NO_SUBJECT, PRONOUN, ROLE, insert_call, insert_mention, insert_title, mark_roles
from sources import AGENT, Conversation, Request
from styles import FILLER, QUESTION, UNSPACED, Styled, Stylist
from written import Written, plain

# The share of training that each source or kind of written line gets.
SHARES = {
    "slurp": 10, "clinc": 10, "home-assistant": 0.7, "huric": 1, "scout": 5, "taskmaster": 1.7,
    "switchboard": 15, "ami": 12, "multicat": 2.5,
    "request": 14, "character": 4.5, "correction": 2, "followup": 0.8, "exchange": 3.5, "unfinished": 0.6, "number": 1,
    "household": 9, "chat": 2.5, "group": 3.5, "player": 1, "noise": 0.6, "everyone": 1, "naming": 4,
    "called talk": 1, "mentioned talk": 1, "few words": 1.5, "near miss": 3, "short talk": 3, "peers": 2, "answer": 3, "real answer": 2.5,
    "fresh": 1.5, "interruption": 3, "comment": 1.5, "aside": 1.5, "backchannel": 1.5, "stop": 1.2, "silence": 0.7, "moment": 0.8,
    "hush and more": 1.2, "word answer": 1.2, "conversation": 8,
    "foreign request": 4, "foreign chat": 4, "foreign phrase": 4.5, "foreign other": 2.5,
}  # fmt: skip
# How surely a written line is for a machine. People say to characters much of what they say to each other.
MACHINE = {
    "request": 1, "query": 1, "character": 0.85, "correction": 0.85, "followup": 0.6, "unfinished": None, "naming": None,
    "household": 0, "chat": 0, "remark": 0, "aside": 0, "group": 0, "peers": 0, "player": 0, "noise": 0, "everyone": 0,
    "backchannel": 0.03, "stop": 0.6, "moment": 0.25,
}  # fmt: skip
PHRASES = ("backchannel", "stop", "moment")
TALK = ("switchboard", "ami", "multicat")
NAMED_TALK = ("called talk", "mentioned talk", "mentioned line", "roles", "bare call")
SUGGESTION = re.compile(r"(?i)(let's|maybe|we (could|should|can|need)|you (could|should|can|want)|why don't)\b")
DIRECT_QUESTION = re.compile(r"((so|and|well|oh) )?((what|how|where|when|who|why|which)( \S+){0,2} )?(do|did|are|were|have|would) you( \S+){1,10}$")
WAKE_WORD = re.compile(r"^((hey|ok|okay|hi) )?(olly|ollie|alexa|siri|google(?! \w+ (for|of))|robot)\b,?| (olly|alexa|siri)$")
CROWD = re.compile(r"(?i)\b(any(one|body)|every(one|body)|guys|you all|y'all)\b")
DOUBTFUL = re.compile(r"\b(stop|wait|quiet|mind|cancel|hold on|hang on|let me|let's see|second|moment|silence|mute|pause)\b")
ORDER = re.compile(r"(?i)(put|go|take|tell|give|show|make|turn|move|get|find|look|play|add|please|i need|i want)\b")
LEADING = set(
    "a an the to of for in on at with and or but my your is are from about by some that if than into what how can could"
    " you i me towards toward until then need want".split()
)
MAX_WORDS = 24


@dataclass
class Before:
    """The turns before a line."""

    turns: list[str] = field(default_factory=list)
    by_agent: bool = False
    asked: bool = False


@dataclass
class Example:
    """A line and its labels, which are None where they are unknown."""

    text: str
    machine: float | None
    language: str = "en"
    everyone: float = 0
    unfinished: float | None = 0
    backchannel: float | None = 0
    stop: float | None = 0
    moment: float | None = 0
    reply: float | None = 0
    familiar: float = 1
    before: Before | None = None
    own: list[str] = field(default_factory=list)  # the talk that it really followed
    source: str = ""
    styled: Styled = field(default_factory=lambda: Styled("", [], [], False))

    @property
    def depends_on_context(self) -> bool:
        """Is true where the turn before, or who is in the room, decides the addressee."""
        return self.source in ("exchange", "number", "followup", "comment") or self.reply == 1 or self.styled.stranger


def read_corpora(folder: Path) -> tuple[list[Conversation], list[Request]]:
    readers = (sources.switchboard, sources.ami, sources.multicat, sources.scout, sources.taskmaster)
    return [c for read in readers for c in read(folder)], sources.requests(folder)


class Sampler:
    """Draws from the training nine tenths or, if held, from the other tenth and just as the lines were said."""

    def __init__(self, conversations: list[Conversation], requests: list[Request], seed: int, held: bool = False) -> None:
        self.rng, self.held, self.written = random.Random(seed), held, Written()
        self.stylist = Stylist(self.written, self.rng)
        # Lines for the call network have more names in them, and may have a second sentence.
        self.for_calls = False
        self.said: dict[str, list[tuple[Conversation, int]]] = defaultdict(list)
        for c in conversations:
            if c.held_out == held:
                self.said[c.source] += [(c, i) for i, u in enumerate(c.utterances) if u.speaker != AGENT and u.text]
        self.requests: dict[str, list[str]] = defaultdict(list)
        self.foreign: dict[str, list[str]] = defaultdict(list)
        for r in requests:
            if r.held_out == held:
                text = re.sub(r"[@%\[\]]", "", r.text)
                (self.requests[r.source] if r.language == "en" else self.foreign[r.language]).append(text)
        self.languages = [language for kind, language in self.written.templates if kind == "chat" and language != "en"]
        self.conversations = self.written.conversations(held)
        self.add_corpus_words()
        self.phrases = {plain(self.written.draw(kind, "en", self.rng)): kind for kind in PHRASES for _ in range(8000)}
        self.assents = {text for text, kind in self.phrases.items() if kind == "backchannel" and " " not in text}
        self.assents |= {"um-hum", "hm", "uh", "um", "'kay", "mm-mm"}
        talk = [re.sub(r"[@%\[\]]", "", c.utterances[i].text) for source in TALK for c, i in self.said[source]]
        sentences = [s for text in talk for s in re.split(r"(?<=[.?]) ", text) if 1 < len(s.split()) <= MAX_WORDS and not ROLE.search(s)]
        self.about_others = [s for s in sentences if PRONOUN.search(s)]
        self.few_words = sorted({s for s in sentences if len(s.split()) < 7})
        self.short = [s for s in sentences if 2 < len(s.split()) < 11 and (QUESTION.match(s) or SUGGESTION.match(s))]
        self.answers = [
            (question, FILLER.sub("", c.utterances[i].text))
            for c, i in self.said["switchboard"]
            if i and c.utterances[i - 1].speaker != c.utterances[i].speaker and DIRECT_QUESTION.match(question := c.utterances[i - 1].text)
        ]
        self.roles = [text for c, i in self.said["multicat"] if ROLE.search(text := c.utterances[i].text) and len(text.split()) < 40]
        self.makers: dict[str, Callable[[], Example]] = {
            **{kind: partial(self.line, kind) for kind in MACHINE},
            **{source: partial(self.request, source) for source in self.requests},
            **{source: partial(self.talk, source) for source in TALK},
            "scout": self.scout, "taskmaster": self.taskmaster, "exchange": self.exchange, "number": self.number,
            "called talk": self.called_talk, "mentioned talk": self.mentioned_talk, "roles": lambda: self.named(self.rng.choice(self.roles)),
            "mentioned line": self.mentioned_line, "name as answer": self.name_as_answer, "few words": self.few_words_of_talk,
            "near miss": self.near_miss, "hush and more": self.hush_and_more, "word answer": self.word_answer, "conversation": self.conversation,
            "bare call": lambda: self.named(self.stylist.fill("@{!|?|.|}")),
            "short talk": self.short_talk, "answer": partial(self.exchange, kind="answer"), "fresh": self.fresh,
            "real answer": self.real_answer, "silence": partial(self.line, "stop", section="silence"),
            "interruption": partial(self.reaction, "interruption", to_agent=True), "comment": partial(self.reaction, "comment", to_agent=False),
            "foreign request": self.foreign_request, "foreign chat": self.foreign_chat,
            "foreign phrase": self.foreign_phrase, "foreign other": self.foreign_other,
            "foreign remark": lambda: self.line("remark", self.language("remark")),
            "foreign query": lambda: self.line("query", self.language("query")),
        }  # fmt: skip

    def add_corpus_words(self) -> None:
        """Fills requests with the words of chat, so that no word tells the class by its topic alone."""
        texts = [FILLER.sub("", c.utterances[i].text).split() for c, i in self.said["switchboard"]]
        nouns = Counter(b for words in texts for a, b in pairwise(words) if a in ("the", "a") and b.isalpha())
        self.written.slots["noun"] = [noun for noun, n in nouns.items() if 1 < n < 150 and len(noun) > 2]
        self.written.slots["clause"] = [
            " ".join(words) for words in texts if 3 < len(words) < 9 and words[-1] not in LEADING and words[0] in ("i", "we", "it's", "they")
        ]
        spans = (words[3 : 3 + self.rng.randint(2, 4)] for words in texts if len(words) > 8)
        self.written.slots["phrase"] = [" ".join(s) for s in spans if s[-1] not in LEADING and len(s[-1]) > 3]

    def chance(self, p: float) -> bool:
        return self.rng.random() < p

    def draw(self, kind: str, language: str = "en") -> str:
        return self.written.draw(kind, language, self.rng, self.held)

    def label_phrase(self, e: Example) -> Example:
        """Labels a corpus line that is a stock phrase, and leaves unknown one that might be."""
        text = plain(e.text)
        words = text.split()
        kind = "backchannel" if all(word in self.assents for word in words) else self.phrases.get(text)
        if kind:
            setattr(e, kind, 1)
            e.unfinished = None if kind == "moment" else 0
        elif len(words) < 6 and DOUBTFUL.search(text):
            e.stop = e.moment = None
        return e

    def line(self, kind: str, language: str = "en", section: str = "") -> Example:
        e = Example(self.draw(section or kind, language), MACHINE[kind], language, everyone=float(kind == "everyone"))
        if kind in PHRASES or kind == "unfinished":
            setattr(e, kind, 1)
        if kind == "moment":
            e.unfinished = None
        if kind in ("correction", "followup", "stop", "moment") and self.chance(0.6):
            e.before, e.machine, e.reply = self.agent_spoke(language, asked=kind != "followup" and self.chance(0.3)), 0.97, 1
        elif kind == "aside" and self.chance(0.7):
            e.before = self.agent_spoke(language, asked=False)
        elif kind in ("correction", "followup", "naming", "character", "unfinished", *PHRASES):
            e.reply = None
        if kind == "request" and language == "en":
            self.reword(e)
        return self.label_phrase(e) if kind in ("household", "chat", "group", "aside", "noise") and language == "en" else e

    def reword(self, e: Example) -> None:
        """Makes a request politer, longer or two-part."""
        if self.held:
            return
        if not QUESTION.match(e.text) and not re.match(r"(?i)(i|please|my)\b", e.text) and self.chance(0.22):
            e.text = self.stylist.fill("<opener> ") + e.text
        elif self.chance(0.04):
            e.text = self.stylist.fill("{okay|so|hey|um|hi|alright|and|oh|well|yeah}, ") + e.text
        if self.chance(0.05):
            e.text = e.text.rstrip(".?") + self.stylist.fill(" <closer>")
        elif self.chance(0.03):
            e.text = e.text.rstrip(".?") + self.stylist.fill(" {and|and then|and also} <request>")
        elif self.chance(0.015):
            e.text = self.stylist.fill("<clause>{,|, so|.} ") + e.text

    def request(self, source: str) -> Example:
        text = self.rng.choice(self.requests[source])
        e = self.label_phrase(Example(WAKE_WORD.sub(" @,", text).strip(", "), 1))
        if "@" not in e.text and not e.stop and self.chance(0.4):
            self.reword(e)
        return e

    def talk(self, source: str) -> Example:
        """Draws talk, with fewer bare assents and more questions and orders than it has, since those are the hard lines."""
        while True:
            c, i = self.rng.choice(self.said[source])
            u = c.utterances[i]
            text, unfinished = re.sub(r"[@%\[\]]", "", u.text), u.unfinished
            if not self.held and self.chance(0.5):
                sentences = re.split(r"(?<=[.?]) | (?=(?:do you|have you|what do|how do|what kind|are you|did you) )", text)
                text = self.rng.choice(sentences)
                unfinished = unfinished if text == sentences[-1] else (False if source == "ami" else None)
            words = text.split()
            e = self.label_phrase(Example(text, 0, unfinished=unfinished, backchannel=0 if len(words) > 5 else None))
            hard = len(words) > 1 and (QUESTION.match(text) or ORDER.match(text))
            if self.held or self.chance(1 if hard else 0.13 if e.backchannel else 0.4 if len(words) < 12 else 0.17):
                break
        if e.backchannel is None and len(words) > 1 and (hard or u.backchannel is False and not self.assents & set(plain(text).split())):
            e.backchannel = 0 if hard else 0.1
        if len(words) > MAX_WORDS and not self.held:
            e.text = " ".join(words[-self.rng.randint(8, MAX_WORDS) :])
        if CROWD.search(e.text) and source != "switchboard":
            e.everyone = 0.7 if hard else 0.3
        e.own = [earlier.text for earlier in c.utterances[max(i - 4, 0) : i]]
        return e

    def conversation(self) -> Example:
        """A written turn after the ones that it followed. Without these, a few words on a new subject would pass for a request."""
        turns = self.rng.choice(self.conversations)
        i = self.rng.randrange(len(turns))
        e = Example(turns[i], 0, unfinished=None, backchannel=None)
        if i and (len(e.text.split()) < 6 or self.chance(0.5)):
            e.before, e.reply = Before(turns[max(i - 4, 0) : i], False, turns[i - 1].endswith("?") and self.chance(0.5)), 0.9
        return self.label_phrase(e)

    def short_talk(self) -> Example:
        """A question or suggestion between people, which is the talk that is most like a request."""
        return self.label_phrase(Example(self.rng.choice(self.short), 0, unfinished=None, backchannel=None))

    def few_words_of_talk(self) -> Example:
        """A short line that is no stock phrase, so that one is not guessed from its length and a word or two."""
        return self.label_phrase(Example(self.rng.choice(self.few_words), None, unfinished=None, backchannel=None, reply=None))

    def hush_and_more(self) -> Example:
        """A call for silence stays one whatever remark goes with it, unless that is a new request."""
        asks, hush = self.chance(0.2), self.stylist.fill("<hush>")
        remark = self.draw("household")
        more = self.draw("request") if asks else self.rng.choice([remark, self.rng.choice(self.few_words)])
        # The networks see no comma, and after a fragment or a question the same words would belong to it.
        last = not asks and remark.endswith(".") and self.chance(0.25)
        text = f"{remark[:-1]}, {hush}." if last else f"{hush}, {more}"
        e = Example(text, 1 if asks else MACHINE["stop"], stop=float(not asks), reply=None)
        e.before = self.agent_spoke("en", asked=False) if self.chance(0.6) else None
        return e

    def near_miss(self) -> Example:
        """An ordinary line with a word or two of a stop or a wait in it, since those words alone do not make one."""
        kind = self.rng.choice(["character", "household", "request", "chat", "chat"])
        words = (self.rng.choice(self.few_words) if kind == "chat" else self.draw(kind)).split()
        phrase = plain(self.rng.choice([self.draw("stop"), self.draw("silence"), self.draw("moment"), self.stylist.fill("<hush>")])).split()
        start, at = self.rng.randrange(len(phrase)), self.rng.randint(1, len(words))
        words[at : at + 1] = phrase[start : start + self.rng.randint(1, 2)]
        if at < 2 or "[" in "".join(words) or words[at - 1][-1] in ".,?!":
            return self.near_miss()
        return Example(" ".join(words), MACHINE[kind], unfinished=None, backchannel=None)

    def named(self, text: str) -> Example:
        """A line that teaches calls alone, so that having a name says nothing about the addressee."""
        return Example(text, None, unfinished=None, backchannel=None, stop=None, moment=None, reply=None)

    def called_talk(self) -> Example:
        while True:
            e = self.talk(self.rng.choices(TALK, [25, 35, 40])[0])
            if not ROLE.search(e.text) and (not e.backchannel or self.chance(0.3)):
                return self.named(insert_call(e.text, self.stylist, whole=not e.unfinished))

    def mentioned_talk(self) -> Example:
        return self.named(insert_mention(self.rng.choice(self.about_others), self.rng))

    def mentioned_line(self) -> Example:
        while not PRONOUN.search(text := self.draw(self.rng.choice(["household", "character", "chat", "group"]))):
            pass
        return self.named(insert_mention(text, self.rng))

    def fresh(self) -> Example:
        """A request on another subject, made although the agent has just asked something."""
        question = self.stylist.fill(self.rng.choice(self.written.templates["offer", "en"]))
        if self.chance(0.4):
            question = self.stylist.fill(self.rng.choice(self.written.templates["answer", "en"]).split(" => ")[0])
        before = Before([*self.earlier("en"), self.stylist.fill("{<agent> |||}") + question], True, True)
        return Example(self.draw("fresh" if self.chance(0.7) else "request"), 0.95, before=before)

    def dialog_before(self, c: Conversation, i: int) -> Before:
        turns = c.utterances[max(i - 4, 0) : i]
        return Before([u.text for u in turns], bool(turns) and turns[-1].speaker == AGENT, bool(turns) and "?" in turns[-1].text)

    def scout(self) -> Example:
        while True:
            c, i = self.rng.choice(self.said["scout"])
            if self.held or c.utterances[i].unfinished or self.chance(0.35):
                break
        first = i
        while first > 0 and c.utterances[first - 1].unfinished and c.utterances[first - 1].speaker != AGENT:
            first -= 1
        first = i if not self.held and self.chance(0.15) else first
        text = " ".join(u.text for u in c.utterances[first : i + 1])
        e = self.label_phrase(Example(text, 1, unfinished=bool(c.utterances[i].unfinished)))
        if len(text.split()) < 2 or e.backchannel or re.match("(yes|no|yeah)", text) or self.chance(0.3):
            e.before = self.dialog_before(c, first)
            e.reply = 1 if e.before.asked else None
            e.machine = 1 if e.before.asked or len(text.split()) > 1 and not e.backchannel else None
        return e

    def taskmaster(self) -> Example:
        c, i = self.rng.choice(self.said["taskmaster"])
        e = Example(re.sub(r"[@%\[\]]", "", c.utterances[i].text), 1)
        if i > 0:
            e.before, e.reply, e.backchannel = self.dialog_before(c, i), 1, None if len(e.text.split()) < 6 else 0
        return self.label_phrase(e)

    def exchange(self, language: str = "en", kind: str = "exchange") -> Example:
        question, answer = self.written.exchange(kind, language, self.rng, self.held)
        by_agent = answer == "<request>" or self.chance(0.72)
        e = Example(self.stylist.fill(answer), 1 if by_agent else 0.05, language, reply=1)
        e.backchannel = None if answer == "<yes>" or language != "en" else 0
        question = self.stylist.fill(question)
        opening = self.stylist.fill("{<agent> |||}") if by_agent and language == "en" else ""
        # Many recognisers write no question mark, so a person's question often goes unmarked.
        e.before = Before([*self.earlier(language), opening + question], by_agent, question[-1] in "?？؟" and (by_agent or self.chance(0.4)))
        return self.label_phrase(e)

    def name_as_answer(self) -> Example:
        while "%" not in (e := self.exchange(kind=self.rng.choice(["exchange", "answer"]))).text:
            pass
        e.text = "%" if self.chance(0.3) else e.text
        return e

    def reaction(self, kind: str, to_agent: bool) -> Example:
        """What someone says about the agent's statement, to it or to another person."""
        statement, text = self.written.exchange(kind, "en", self.rng, self.held)
        before = Before([*self.earlier("en"), statement], True, False)
        return self.label_phrase(Example(text, float(to_agent), reply=float(to_agent), before=before))

    def real_answer(self) -> Example:
        """A person's answer to a person's question, as if the agent had asked. Written answers are few enough to be learned by heart."""
        question, answer = self.rng.choice(self.answers)
        text = " ".join(answer.split()[: self.rng.randint(5, 16)])
        before = Before([*self.earlier("en"), question + "?"], True, True)
        return Example(re.sub(r"[@%\[\]]", "", text) or "no", 1, unfinished=None, backchannel=None, stop=None, moment=None, reply=1, before=before)

    def word_answer(self) -> Example:
        """One word after the agent's question is a whole answer, although requests that are cut short teach otherwise."""
        last = plain(self.rng.choice(self.requests[self.rng.choice(["slurp", "clinc"])])).split()[-1]
        word = last if last not in LEADING and self.chance(0.5) else self.stylist.fill("{<noun>|<noun>|<no>|<yes>|<number>}")
        return Example(word, None, backchannel=None, stop=None, moment=None, reply=None, before=self.agent_spoke("en", asked=True))

    def number(self) -> Example:
        """A telephone number, whole or as far as the end of a group."""
        groups = self.rng.choices([(3, 3, 4), (1, 3, 3, 4), (5, 3, 3), (3, 4)], [12, 1, 2, 1])[0]
        said = self.rng.choice([len(groups), self.rng.randint(1, len(groups))])
        if self.chance(0.6):
            parts = [self.stylist.fill(" ".join(["<digit>"] * n)) for n in groups[:said]]
        else:
            parts = ["".join(self.rng.choices("0123456789", k=n)) for n in groups[:said]]
        opening = self.stylist.fill("{It's|It is|My number is|Sure, it's|Yes|Okay|That's|You can reach me on|Call||||} ")
        before = Before([*self.earlier("en"), self.stylist.fill("<asknumber>")], True, True)
        e = Example((opening + ", ".join(parts)).strip(), 1, unfinished=said < len(groups), reply=1, before=before)
        if re.search("number|Call", opening) and self.chance(0.7):
            e.before, e.reply, e.machine = None, 0, None
        return e

    def language(self, kind: str = "chat") -> str:
        languages = [language for known, language in self.written.weights if known == kind and language != "en"]
        return self.rng.choices(languages, [len(self.written.templates[kind, language]) ** 0.75 for language in languages])[0]

    def foreign_request(self) -> Example:
        language = self.language()
        if len(self.foreign[language]) > 3 and self.chance(0.25):
            return Example(self.rng.choice(self.foreign[language]), 1, language)
        return self.line("request", language)

    def foreign_chat(self) -> Example:
        e = self.line("chat", self.language())
        e.reply = None
        return e

    def foreign_phrase(self) -> Example:
        kinds = (*PHRASES, "unfinished", "exchange", "correction", "everyone", "noise")
        keys = [key for key in self.written.templates if key[0] in kinds and key[1] != "en"]
        kind, language = self.rng.choices(keys, [self.written.weights[key][-1] for key in keys])[0]
        return self.exchange(language) if kind == "exchange" else self.line(kind, language)

    def foreign_other(self) -> Example:
        """A request in a language that has no chat to set against it, and so says little about the addressee."""
        language = self.rng.choice([language for language in self.foreign if language not in self.languages])
        return Example(self.rng.choice(self.foreign[language]), 0.65, language)

    def chat(self, language: str) -> list[str]:
        if language == "en" and self.chance(0.3):
            turns = self.rng.choice(self.conversations)
            return turns[: self.rng.randint(1, len(turns))][-4:]
        if language == "en" and self.chance(0.85):
            source = self.rng.choices(TALK, [SHARES[source] * bool(self.said[source]) for source in TALK])[0]
            c, i = self.rng.choice(self.said[source])
            return [u.text for u in c.utterances[max(i - 3, 0) : i + 1]]
        if language not in ("en", *self.languages):
            return []
        kinds = ["household", "group", "character", "request"] if language == "en" else ["chat"]
        return [self.draw(self.rng.choice(kinds), language) for _ in range(self.rng.randint(1, 3))]

    def earlier(self, language: str, own: list[str] | None = None) -> list[str]:
        """Gives what comes before an agent's turn: perhaps some chat, and a request."""
        chat = (own or self.chat(language))[-2:] if self.chance(0.6) else []
        return [*chat, self.draw("request", language if language in self.languages else "en")]

    def agent_spoke(self, language: str, asked: bool, own: list[str] | None = None) -> Before:
        """Draws from the turns of every kind of exchange, or a turn's wording alone would tell whether the next line replies to it."""
        kind = self.rng.choice(["exchange", "exchange", "answer", "answer", ""] if asked else ["interruption", "interruption", "comment", ""])
        turn = self.written.exchange(kind, "en", self.rng, self.held)[0] if kind else "<asknumber>" if asked else "<agent>"
        reply = self.stylist.fill(turn)
        return Before([*self.earlier(language, own), reply], True, reply.endswith("?"))

    def add_before(self, e: Example) -> None:
        """Gives every class the same mix of silence, chat and an agent's turn before it."""
        mode = self.rng.choices(["none", "chat", "agent", "asked"], [24, 50, 19, 7])[0]
        short = len(e.text.encode()) < 20 or bool(e.backchannel)
        if mode == "asked" and (short or e.reply is None):
            mode = "agent"  # it might well be an answer
        if mode == "none":
            e.before, e.reply = Before(), None
        elif mode == "chat":
            follows = bool(e.own) and (self.held or self.chance(0.8))
            turns = e.own if follows else self.chat(e.language)
            e.before = Before(turns, False, bool(turns) and bool(QUESTION.match(turns[-1])) and self.chance(0.6))
            e.reply = 0.9 if follows else None if short and not e.machine else e.reply
        else:
            e.before = self.agent_spoke(e.language, mode == "asked", e.own)
            if e.backchannel or re.search("help|for you|else|need", e.before.turns[-1]) and e.machine:
                e.reply = None

    def cut_short(self, e: Example) -> None:
        """Ends the line early, most often where people pause: before the word that they are looking for."""
        joint = "" if e.language in UNSPACED else " "
        words = e.text.split() if joint else list(e.text.rstrip("。？！"))
        if len(words) < (3 if joint else 7) or "[" in e.text:
            return
        answers = bool(e.before and e.before.asked)  # then the first word alone may be all of it
        cuts = range(1 + (answers and words[0].lower() not in LEADING), len(words)) if joint else range(2, len(words) - 3)
        weights = [6 if words[n - 1].lower() in LEADING or words[n - 1] in "をのにでがはと" else 1 for n in cuts]
        n = self.rng.choices(cuts, weights)[0]
        if words[n - 1][-1] not in ".?!@" and words[n].strip(".?!") not in ("please", "thanks", "now", "@"):
            e.text, e.unfinished, e.backchannel, e.stop, e.moment = joint.join(words[:n]), 1, None, None, None
            e.machine, e.reply = (e.machine if n > 3 and self.chance(0.5) else None), None

    def add_call(self, e: Example) -> None:
        roll = self.rng.random()
        if e.language == "en" and e.source in (*TALK, *NAMED_TALK) and NO_SUBJECT.match(e.text):
            return
        if roll < (0.45 if self.for_calls else 0.2 if e.source in ("character", "household", "naming") else 0.09):
            e.text = self.stylist.add_call(e.text, e.language, at_end=0 if e.unfinished else 0.4)
        elif roll > 0.96 and e.language == "en" and e.source not in ("slurp", "clinc", *TALK):
            term = self.stylist.fill("<machine>" if e.source == "request" else "<anyone>")
            e.text = self.stylist.add_call(e.text, "en", at_end=0 if e.unfinished else 0.5).replace("@", term)

    def with_sentence(self, text: str) -> str:
        """One microphone joins two people's sentences, and each may call someone."""
        other = self.draw(self.rng.choice(["household", "character", "backchannel"]))
        if "@" not in other and self.chance(0.4):
            other = self.stylist.add_call(other, "en", at_end=0.4)
        return " ".join(self.rng.sample([text if text[-1] in ".?!" else text + ".", other], 2))

    def example(self, source: str) -> Example:
        e = self.makers[source]()
        e.source = source
        whole = e.unfinished == 0 and not (e.backchannel or e.stop or e.moment)
        e.familiar = float(e.language == "en" or bool(e.backchannel or e.stop or e.moment))
        if not self.held or self.for_calls:
            if whole and source not in ("scout", "number", "naming", "noise", "ami", *NAMED_TALK) and self.chance(0.13):
                self.cut_short(e)
            if source in ("multicat", "roles") and ROLE.search(e.text):
                e.text = mark_roles(e.text, self.rng)
            elif "@" not in e.text and source not in ("noise", "everyone"):
                self.add_call(e)
        if self.for_calls and e.language != "en" and source != "foreign phrase" and self.chance(0.35):
            e.text = insert_title(e.text, e.language, self.stylist)
        if self.for_calls and e.language == "en" and e.before is None and not e.unfinished and self.chance(0.12):
            e.text = self.with_sentence(e.text)
        if e.before is None:
            self.add_before(e)
        # A request that ends in an unknown name nearly always mentions it.
        # In a language with few lines, every new word could pass for one.
        rare = e.language != "en" or e.machine == 1 and not e.text.startswith("@")
        strangers = 0.55 if source == "household" else 0.08 if rare else 0.28
        strangers = 0 if self.held and e.machine and not self.for_calls else 0.25 if source in NAMED_TALK else strangers
        e.styled = self.stylist.style(e.text, e.language, bool(e.unfinished), strangers, bare=0.75 if source in NAMED_TALK else 0.45)
        if e.styled.stranger:
            e.machine, e.everyone = 0.05, 0
        return e

    def mixture(self, count: int, shares: Mapping[str, float]) -> list[Example]:
        names = [name for name in shares if self.languages or not name.startswith("foreign")]
        return [self.example(name) for name in self.rng.choices(names, [shares[name] for name in names], k=count)]
