"""Puts one player of each of MultiCAT's other missions in the agent's seat.

Their lines have no addressee. One that a single player answered is taken to be for that player, and the rest for the
group, which gives about the shares that labelled teams have.
"""

import random

from household import as_recognised
from recording import AGENT, Said, Session
from sources import Conversation

ROLES = {"red": "medic", "green": "transporter", "blue": "engineer"}


def seated(trial: Conversation, rng: random.Random) -> Session:
    seat = rng.choice(list(ROLES))
    session = Session(observations=[{"t": 0, "agent": {"names": [seat, ROLES[seat]]}}])
    session.observations += [{"t": 0, "presence": {"person": player, "present": True}} for player in ROLES if player != seat]
    free = dict.fromkeys(ROLES, 0.0)
    for u in trial.utterances:
        if u.speaker not in ROLES or not (text := as_recognised(u.text)):
            continue
        # Times are whole seconds, and one player's lines must not run together.
        start = round(max(u.start + rng.random(), free[u.speaker] + 0.55), 3)
        end = free[u.speaker] = round(max(u.end + rng.random(), start + 0.4), 3)
        addressee = min(u.answered_by) if len(u.answered_by) == 1 else "group"
        if u.speaker == seat:
            session.observations += [{"t": start, "agent": {"speaking": True}}, {"t": end, "agent": {"speaking": False, "text": text}}]
        else:
            session.said.append(Said(u.speaker, start, end, text, AGENT if addressee == seat else addressee))
    return session
