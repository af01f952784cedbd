"""Writes the real people's part of the built-in models' training corpus.

usage: corpus.py CORPORA OUT TEAMS [GROUP...]

TEAMS gets the recordings whose times are too coarse to teach endings. Each GROUP of ami or multicat is left out.
"""

import random
import re
import sys
from collections import defaultdict
from pathlib import Path

import sources
from household import Household, Material, seconds_to_say
from meetings import write_views
from recording import AGENT, write_session
from tavern import Tavern
from teams import seated
from written import Written

SEED, GROUPS = 1, 6
# How many sessions are sensed each way: the input, and whether gaze is known.
SESSIONS = {("microphone", False): 640, ("headset", False): 90, ("headset", True): 54, ("typed", False): 24, ("typed", True): 36}
TAVERNS = 420
ENGLISH = 0.8
LINES = 400  # drawn of each written kind
REACTIONS = {"interruption": AGENT, "comment": "other"}


def written_talk(written: Written, rng: random.Random) -> list[sources.Conversation]:
    """Times the written conversations. Their subjects are new to the language models, as those of a real room are."""
    talk, now = sources.Conversation("written", "written"), 0.0
    for turns in written.conversations(held=True):
        for i, text in enumerate(turns):
            start = now + rng.uniform(0.3, 2)
            now = start + seconds_to_say(text, rng)
            talk.utterances.append(sources.Utterance(str(i % 2), start, now, text))
    return [talk]


def materials(folder: Path, rng: random.Random) -> dict[str, Material]:
    written = Written()

    def lines(language: str, *kinds: str) -> list[str]:
        drawn = (written.draw(k, language, rng, held=True) for k in kinds if (k, language) in written.weights for _ in range(LINES))
        return [re.sub(r"[\[\]]", "", line) for line in drawn if not re.search("[@%]", line)]

    def held(conversations: list[sources.Conversation]) -> list[sources.Conversation]:
        return [c for c in conversations if c.held_out and c.utterances]

    requests: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for request in sources.requests(folder):
        if request.held_out:
            requests[request.language][request.source].append(request.text)
    answers = [written.fill("<agent>", rng) for _ in range(LINES)]

    def exchange() -> tuple[str, str]:
        if rng.random() < 0.15:
            groups = (written.fill(" ".join(["<digit>"] * size), rng) for size in (3, 3, 4))
            return written.fill("<asknumber>", rng), written.fill("{It's |||}", rng) + " " + ", ".join(groups)
        kind = rng.choice(["exchange", "answer"])
        question, reply = written.exchange(kind, "en", rng, held=kind == "answer")
        return written.fill(question, rng), written.fill(reply, rng)

    naming = (written.draw("naming", "en", rng, held=True) for _ in range(3 * LINES))
    english, commands = requests["en"], held(sources.scout(folder))
    found = {
        "en": Material(
            requests=[english["slurp"], english["clinc"], english["huric"] + english["home-assistant"], lines("en", "request")],
            remarks=lines("en", "household", "chat", "group", "player"),
            talk=[held(read(folder)) for read in (sources.switchboard, sources.ami, sources.ami, sources.multicat)] + [written_talk(written, rng)],
            dialogs=[commands, held(sources.taskmaster(folder))],
            answers=answers,
            backchannels=lines("en", "backchannel"),
            to_everyone=lines("en", "everyone"),
            noises=lines("en", "noise"),
            exchanges=[pair for pair in (exchange() for _ in range(3 * LINES)) if not re.search("[@%]", "".join(pair))],
            reactions=[(*written.exchange(kind, "en", rng, held=True), to) for kind, to in REACTIONS.items() for _ in range(LINES)],
            mentions=[line for line in naming if line.count("%") == 1 and not re.search(r"[@\[]", line)],
            corrections=lines("en", "correction"),
            asides=[written.draw("aside", "en", rng) for _ in range(LINES)],
            to_characters=lines("en", "character"),
            topical=[written.draw("topical", "en", rng) for _ in range(LINES)],
            names=written.slots["name"],
            hesitant=[pieces for c in commands for pieces in sources.commands(c) if len(pieces) > 1],
        )
    }
    for kind, language in sorted(written.weights):
        if kind == "chat" and language != "en":
            asked = [some for some in (lines(language, "request"), requests[language]["home-assistant"]) if some]
            chat, backchannels = lines(language, "chat"), lines(language, "backchannel")
            found[language] = Material(asked, chat, [], [], answers, backchannels, lines(language, "everyone"), lines(language, "noise"))
            found[language].corrections = lines(language, "correction")
    return found


def main(corpora: Path, out: Path, teams: Path, leave_out: list[str]) -> None:
    rng = random.Random(SEED)
    for name in ("ami", "multicat"):
        write_views(corpora / name, out, leave_out, rng)
    for i, trial in enumerate(sources.multicat(corpora / "sources")):
        write_session(teams / f"teams-{trial.name}" / str(i), seated(trial, rng), "headset", rng)
    by_language = materials(corpora / "sources", rng)
    for (sensing, gaze), count in SESSIONS.items():
        for i in range(count):
            language = "en" if rng.random() < ENGLISH else rng.choice(list(by_language))
            session = Household(by_language[language], rng, gaze, sensing == "typed").build()
            write_session(out / f"household-{i % GROUPS}" / f"{sensing}{'-gaze' * gaze}-{i}", session, sensing, rng)
    for i in range(TAVERNS):
        typed = rng.random() < 0.7
        session = Tavern(by_language["en"], rng, typed).build()
        write_session(out / f"household-{i % GROUPS}" / f"tavern-{i}", session, "typed" if typed else "headset", rng)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
