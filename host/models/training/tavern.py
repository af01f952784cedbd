"""Makes up a player's talk with several characters, which no corpus has.

The player speaks to whom they face, in any words, unless they call another by name or answer another's question.
"""

import math
import random

from household import LENGTH, Material, as_recognised, seconds_to_say
from recording import Said, Session

PLAYER = "a"


class Tavern:
    def __init__(self, material: Material, rng: random.Random, typed: bool) -> None:
        self.material, self.rng, self.typed = material, rng, typed
        self.session, self.now = Session(), 1.0
        self.plain = rng.random() < (0.3 if typed else 0.6)
        self.names = {f"c{i}": name for i, name in enumerate(rng.sample(material.names, rng.choice([2, 2, 3, 3, 4, 6])))}
        self.faced = rng.choice(list(self.names))
        self.places = {who: (rng.uniform(-3, 3), rng.uniform(-3, 3)) for who in self.names}

    def observe(self, t: float, **fact: object) -> None:
        self.session.observations.append({"t": round(t, 3), **fact})

    def build(self) -> Session:
        rng = self.rng
        self.observe(0, presence={"person": PLAYER, "present": True})
        for who, (x, y) in self.places.items():
            self.observe(0, agent={"id": who, "present": True, "names": [self.names[who]]})
            self.observe(0, pose={"of": who, "x": round(x, 2), "y": round(y, 2)})
        self.face(self.faced)
        # Many sessions are short, since a first line has no history to go by.
        length = rng.uniform(0, LENGTH / 2)
        while not self.session.said or self.now < length:
            if rng.random() < 0.3:
                self.face(rng.choice(list(self.names)))
            self.now += rng.uniform(1, 8)
            rng.choices([self.speak, self.mention, self.call, self.be_asked, self.address_everyone], [8, 3, 2, 4, 0.4])[0]()
        return self.session

    def face(self, who: str) -> None:
        """Half the time the player also walks up to them."""
        (x, y), angle = self.places[who], self.rng.uniform(-math.pi, math.pi)
        distance = self.rng.uniform(0.8, 1.6) if self.rng.random() < 0.5 else self.rng.uniform(1.6, 3.5)
        x, y = x - distance * math.cos(angle), y - distance * math.sin(angle)
        self.observe(self.now, pose={"of": PLAYER, "x": round(x, 2), "y": round(y, 2), "yaw": round(math.degrees(angle))})
        self.observe(self.now, gaze={"person": PLAYER, "target": who})
        self.faced = who

    def say(self, text: str, to: str) -> None:
        text = as_recognised(text) if self.plain else text
        end = self.now + (0.1 if self.typed else seconds_to_say(text, self.rng))
        if text:
            self.session.said.append(Said(PLAYER, round(self.now, 3), round(end, 3), text, to))
        self.now = end
        self.character_says(to if to in self.names else self.faced, self.rng.choice(self.material.answers))

    def character_says(self, who: str, text: str) -> None:
        told = {"to": [PLAYER], "prompt": text.endswith("?")} if self.rng.random() < 0.8 else {}
        self.now += self.rng.uniform(0.6, 2)
        self.observe(self.now, agent={"id": who, "speaking": True, "text": text} | told)
        self.now += seconds_to_say(text, self.rng)
        self.observe(self.now, agent={"id": who, "speaking": False})

    def line(self) -> str:
        m = self.material
        if self.rng.random() < 0.2:
            said = self.rng.choice(self.rng.choice(self.rng.choice(m.talk)).utterances)
            if not said.backchannel and 3 <= len(said.text.split()) <= 20:
                return said.text
        return self.rng.choice(self.rng.choices([m.to_characters, m.remarks, self.rng.choice(m.requests)], [6, 3, 1])[0])

    def another(self) -> str:
        return self.rng.choice([who for who in self.names if who != self.faced])

    def speak(self) -> None:
        self.say(self.line(), self.faced)

    def mention(self) -> None:
        self.say(self.rng.choice(self.material.mentions).replace("%", self.names[self.another()]), self.faced)

    def call(self) -> None:
        who, line = self.rng.choice([self.faced, self.another()]), self.line()
        self.say(self.rng.choice([f"{self.names[who]}, {line}", f"{line.rstrip('.?!')}, {self.names[who]}"]), who)

    def be_asked(self) -> None:
        """The player answers, or puts something new to whom they face."""
        who, (question, answer) = self.rng.choice([self.faced, self.another(), self.another()]), self.rng.choice(self.material.exchanges)
        self.character_says(who, question)
        self.now += self.rng.uniform(0.5, 6 if self.typed else 2)
        if self.rng.random() < 0.65:
            self.say(answer, who)
        else:
            self.say(self.rng.choice(self.material.to_characters) if self.rng.random() < 0.7 else self.line(), self.faced)

    def address_everyone(self) -> None:
        self.say(self.rng.choice(self.material.to_everyone), "group")
