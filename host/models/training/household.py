"""Pieces real talk and real requests together into sessions with an assistant in the room.

The words are those that the text classifier's language models were not trained on, so that training sees how far they
can be trusted. The mixture is ours, and so is gaze.

Each episode is some unlabelled chat, and then one labelled line or exchange. Its gap and its pace are drawn alike whatever
it is, so that no model can learn from timing that we made up. Requests are then about as common as the chat that a
silence follows, which is when the judgement matters.
"""

import random
import re
from dataclasses import dataclass, field

from recording import AGENT, Said, Session
from sources import Conversation, Utterance

LENGTH = 240  # seconds
PEOPLE = ["a", "b", "c", "d"]
# How often a speaker looks at whom they address, and at the agent while addressing a person.
LOOKS_AT_ADDRESSEE, GLANCES_AT_AGENT = 0.75, 0.07

# Rooms with much chat, some, little, and one person alone: how often chat comes before an episode, and the weights of a line of
# chat, a remark, a request, a dialog, a noise and a line to everyone.
MIXES = [(0.9, (6, 1, 3, 0.3, 0.3, 0.1)), (0.4, (3.5, 3, 3, 1.2, 0.4, 0.2)), (0.02, (3, 5, 4, 2, 0.4, 0.1)), (0, (0, 0.2, 6, 1, 0.3, 0))]
# How often a request takes up a word of the chat before it, and how often it gets no answer and is repeated.
ON_TOPIC, IGNORED = 0.12, 0.06
# Speakers differ much in how many of their requests they pause in.
HESITANCY = [0.04, 0.25, 0.7]


@dataclass
class Material:
    """What one language offers. A language with no real talk has only lines."""

    requests: list[list[str]]  # by source, so that a large one does not crowd out the rest
    remarks: list[str]
    talk: list[list[Conversation]]
    dialogs: list[list[Conversation]]
    answers: list[str]
    backchannels: list[str]
    to_everyone: list[str]
    noises: list[str]
    # Commands to a robot that have pauses, in their pieces.
    hesitant: list[list[str]] = field(default_factory=list)
    # An agent's question, and an answer to it.
    exchanges: list[tuple[str, str]] = field(default_factory=list)
    # An agent's statement, what someone says about it, and to whom.
    reactions: list[tuple[str, str, str]] = field(default_factory=list)
    # Lines in which % stands for a name that is only mentioned.
    mentions: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    to_characters: list[str] = field(default_factory=list)
    # Requests in which TOPIC stands for a word of the chat.
    topical: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


def as_recognised(text: str) -> str:
    return " ".join(word for word in re.sub(r"[.,;:!?¿¡…\"。、！？，؟।]", " ", text.lower()).split() if word not in ("um", "uh", "er"))


def seconds_to_say(text: str, rng: random.Random) -> float:
    letters = len(text) + 2 * sum(c >= "\u3040" for c in text)
    return 0.15 + letters * rng.uniform(0.045, 0.09)


class Household:
    """One session, built an episode at a time."""

    def __init__(self, material: Material, rng: random.Random, gaze: bool, typed: bool) -> None:
        self.material, self.rng, self.gaze, self.typed = material, rng, gaze, typed
        self.session, self.now, self.episode = Session(), 1.0, 0
        self.plain = rng.random() < (0.2 if typed else 0.6)
        self.hesitancy = 0.0 if typed else rng.choices(HESITANCY, [7, 2, 1])[0]
        self.name = rng.choice(material.names) if material.names and rng.random() < 0.6 else ""
        self.people = PEOPLE[: rng.randint(2, 4)]
        self.talk = rng.choice(rng.choice(material.talk)).utterances if material.talk else []
        self.place = rng.randrange(len(self.talk) or 1)

    def build(self) -> Session:
        rng = self.rng
        episodes = [self.chat, self.remark, self.request, self.dialog, self.noise, self.address_everyone]
        chatty, weights = rng.choices(MIXES, [5, 1.5, 2, 2])[0]
        if self.talk and rng.random() < (0.5 if self.typed else 0.15 * self.gaze):
            self.people = self.people[: rng.choice([1, 1, 2])]
            self.keep_company()
        while self.now < LENGTH:
            # Chat that resumes straight after the agent's answer must be among the examples.
            answered = bool(self.session.said) and self.session.said[-1].addressee == AGENT
            if rng.random() < chatty * (0.3 if answered else 1):
                self.background()
                self.pause(6)
            self.episode += 1
            rng.choices(episodes, weights)[0]()
            self.pause(6 if chatty > 0.5 else 30)
        self.session.observations += [{"t": 0, "presence": {"person": person, "present": True}} for person in self.people]
        if self.name:
            self.session.observations.insert(0, {"t": 0, "agent": {"names": [self.name]}})
        return self.session

    def pause(self, longest: float) -> None:
        self.now += self.rng.uniform(0.55, 2) if self.rng.random() < 0.6 else self.rng.uniform(2, longest)

    def say(self, speaker: str, text: str, addressee: str, kind: str = "turn", start: float = 0, length: float = 0) -> None:
        text = as_recognised(text) if self.plain else text
        start = round(start or self.now, 3)
        end = round(start + (length or seconds_to_say(text, self.rng)), 3)
        if not text or any(s.speaker == speaker and s.end > start - 0.05 for s in self.session.said[-8:]):
            return
        if addressee == "other" and self.gaze:
            addressee = self.rng.choice([person for person in self.people if person != speaker] or ["other"])
        self.session.said.append(Said(speaker, start, end, text, addressee if kind else "", kind, self.episode))
        self.now = max(self.now, end)
        if self.gaze:
            self.look(speaker, addressee or AGENT, start - self.rng.uniform(-0.3, 2))

    def look(self, person: str, addressee: str, t: float) -> None:
        """A player who types has turned to someone on purpose, and seldom looks elsewhere."""
        target, chance = addressee, self.rng.random() / (4 if self.typed else 1)
        if addressee == "group":
            target = self.rng.choice([AGENT, "table", *(p for p in self.people if p != person)])
        elif chance < GLANCES_AT_AGENT:
            target = AGENT if addressee != AGENT else self.rng.choice([p for p in self.people if p != person] or ["table"])
        elif chance < 1 - LOOKS_AT_ADDRESSEE or addressee == "other":
            target = "table"
        self.session.observations.append({"t": round(max(0, t), 3), "gaze": {"person": person, "target": target}})

    def agent_says(self, person: str, text: str) -> tuple[float, float]:
        """Gives the start and the end. Agents differ in how much they report of their speech, and in when."""
        rng = self.rng
        start = self.now + rng.uniform(0.6, 2.6)
        end = start + max(rng.uniform(0.8, 2.5), seconds_to_say(text, rng))
        told: dict[str, object] = {"text": text} if rng.random() < 0.9 else {}
        if rng.random() < 0.5:
            told |= {"to": [person], "prompt": text.endswith("?")}
        early = rng.random() < 0.7
        self.session.observations += [
            {"t": round(start, 3), "agent": {"speaking": True} | (told if early else {})},
            {"t": round(end, 3), "agent": {"speaking": False} | ({} if early else told)},
        ]
        self.now = end
        return start, end

    def answer(self, person: str, text: str) -> None:
        rng = self.rng
        if not text.endswith("?") and rng.random() < 0.3:
            text += " " + rng.choice(self.material.answers)
        start, end = self.agent_says(person, text)
        if end - start > 1.5 and not text.endswith("?") and rng.random() < 0.6:
            self.talk_over(person, rng.uniform(start + 0.5, end - 1))

    def react(self, person: str) -> None:
        """Says something about the agent's statement, during it or just after."""
        statement, text, addressee = self.rng.choice(self.material.reactions)
        start, end = self.agent_says(person, statement)
        self.say(person, text, addressee, start=self.rng.uniform(end if self.typed else (start + end) / 2, end + 1.5))
        if addressee == AGENT:
            self.answer(person, self.rng.choice(self.material.answers))

    def talk_over(self, person: str, start: float) -> None:
        rng, m = self.rng, self.material
        kind = rng.random()
        if kind < 0.5 and m.backchannels:
            self.say(person, rng.choice(m.backchannels), "", "backchannel", start)
        elif self.typed:
            return
        elif kind < 0.8:
            self.say(person, rng.choice(m.asides if m.asides and rng.random() < 0.5 else m.remarks), "other", start=start)
        else:
            self.say(person, rng.choice(m.corrections if m.corrections and rng.random() < 0.6 else rng.choice(m.requests)), AGENT, start=start)
            self.now += 2.1

    def stretch(self, count: int) -> list[Utterance]:
        said = self.talk[self.place : self.place + count]
        self.place = (self.place + count) % len(self.talk)
        return said

    def voice(self, u: Utterance) -> str:
        return self.people[sorted({said.speaker for said in self.talk}).index(u.speaker) % len(self.people)]

    def background(self) -> None:
        """Plays a few lines of talk with their own timing."""
        count, began = self.rng.randint(1, 4), self.now
        if not self.talk:
            for _ in range(count):
                self.now += self.rng.uniform(0.5, 1.5)
                self.say(self.rng.choice(self.people), self.rng.choice(self.material.remarks), "other", "")
            return
        # A short line is the one that may pass for a request, so most chat stops just before one.
        coming = self.talk[self.place + count : self.place + count + 5] if self.rng.random() < 0.7 else []
        said = self.stretch(count + next((i for i, u in enumerate(coming) if 2 < len(u.text.split()) < 13), 0))
        for u in said:
            start = min(began + u.start - said[0].start, self.now + 4)
            self.say(self.voice(u), u.text, "other", "", start, min(8, u.end - u.start))

    def chat(self) -> None:
        if not self.talk:
            return self.remark()
        # A speaker who really went on goes on here too, or the pause would be labelled an end.
        for _ in range(4):
            (u,), following = self.stretch(1), self.talk[self.place]
            self.say(self.voice(u), " ".join(u.text.split()[-30:]), "other", "backchannel" if u.backchannel else "turn")
            if following.speaker != u.speaker or not 0 < following.start - u.end < 1.9:
                return None
            self.now += max(0.55, following.start - u.end)
        return self.say(self.voice(following), following.text, "other", "")

    def remark(self) -> None:
        rng, text = self.rng, self.rng.choice(self.material.remarks)
        if self.name and rng.random() < 0.15:
            text = rng.choice(self.material.mentions).replace("%", self.name)
        self.say(rng.choice(self.people), text, "other")

    def address_everyone(self) -> None:
        if self.material.to_everyone:
            self.say(self.rng.choice(self.people), self.rng.choice(self.material.to_everyone), "group")

    def ask(self, person: str, text: str) -> None:
        """Says something to the agent, perhaps with a pause in it."""
        words = text.split()
        cut = self.rng.randrange(len(words) or 1) if self.rng.random() < self.hesitancy else 0
        self.say_in_pieces(person, [" ".join(words[:cut]), " ".join(words[cut:])])

    def say_in_pieces(self, person: str, pieces: list[str]) -> None:
        for i, piece in enumerate(filter(None, pieces)):
            self.now += min(1.9, 0.55 + self.rng.expovariate(2.5)) if i else 0
            self.say(person, piece, AGENT)

    def request(self) -> None:
        rng, person = self.rng, self.rng.choice(self.people)
        text = rng.choice(rng.choice(self.material.requests))
        chat = " ".join(s.text for s in self.session.said[-4:] if s.addressee != AGENT and self.now - s.end < 20)
        words = re.findall("[a-z]{6,}", chat)
        if self.material.topical and words and rng.random() < ON_TOPIC:
            text = rng.choice(self.material.topical).replace("TOPIC", rng.choice(words))
        if rng.random() < IGNORED:
            self.say(person, text, AGENT)
            self.now += rng.uniform(2.6, 7)
        if self.material.hesitant and rng.random() < self.hesitancy / 2:
            self.say_in_pieces(person, rng.choice(self.material.hesitant))
        else:
            self.ask(person, f"{self.name}, {text}" if self.name and rng.random() < 0.2 else text)
        if self.material.exchanges and rng.random() < 0.25:
            self.be_asked(person)
        if self.material.reactions and rng.random() < 0.2:
            self.react(person)
        else:
            self.answer(person, rng.choice(self.material.answers))

    def be_asked(self, person: str) -> None:
        """The agent asks, and people may confer first. A number is dictated in groups."""
        rng = self.rng
        question, answer = rng.choice(self.material.exchanges)
        self.answer(person, question)
        self.now += rng.uniform(0.3, 2.5)
        if rng.random() < 0.15:
            rng.choice([self.remark, self.chat])()
            self.pause(3)
        if answer.count(",") > 1 and "number" in question and not self.typed and rng.random() < 0.7:
            self.say_in_pieces(person, answer.split(", "))
        else:
            self.ask(person, answer)

    def dialog(self) -> None:
        """Plays a few turns with an assistant or a robot, with their own pauses. It may end on a question that nobody answers."""
        if not self.material.dialogs:
            return
        rng = self.rng
        person, said = rng.choice(self.people), rng.choice(rng.choice(self.material.dialogs)).utterances
        starts = [i for i, u in enumerate(said) if u.speaker != AGENT and (i == 0 or u.start and said[i - 1].speaker == AGENT)]
        turns = rng.randint(1, 4)
        said = said[rng.choice(starts) if starts else 0 :]
        for u, following in zip(said, [*said[1:], None], strict=True):
            if u.speaker == AGENT:
                self.answer(person, u.text)
                if (turns := turns - 1) == 0:
                    return
                self.now += rng.uniform(0.3, 2.5)
                continue
            self.ask(person, u.text)
            if following and following.speaker != AGENT:
                self.now += min(1.9, following.start - u.end) if u.unfinished else 3
        self.now += 2

    def noise(self) -> None:
        text = self.rng.choice(self.material.noises or [""]) if self.rng.random() < 0.5 else ""
        end = self.now + self.rng.uniform(0.15, 0.7)
        self.session.said.append(Said("", round(self.now, 3), round(end, 3), as_recognised(text) if self.plain else text, kind="noise"))
        self.now = end

    def keep_company(self) -> None:
        """Puts the agent in one seat of a real talk, as a companion or a game's character is."""
        person, seat = self.people[0], self.talk[self.place].speaker
        self.say(person, self.rng.choice(self.rng.choice(self.material.requests)), AGENT)
        reply: list[str] = []
        while self.now < LENGTH:
            for u in self.stretch(1):
                if u.backchannel or len(u.text.split()) < 3:
                    continue
                if u.speaker == seat:
                    reply.append(u.text)
                elif reply:
                    self.answer(person, " ".join(" ".join(reply).split()[-20:]))
                    self.now, reply = self.now + self.rng.uniform(0.3, 8 if self.typed else 2.5), []
                    self.say(person, " ".join(u.text.split()[:20]), AGENT)
            self.now += 0.01
