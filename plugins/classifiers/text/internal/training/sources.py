"""Reads the public corpora in their publishers' formats, from the archives in one folder."""

import csv
import io
import json
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

PAUSE = 0.5  # seconds of silence that end an utterance
AGENT = "agent"
SCORED_MEETINGS = ("ES2008", "IS1001", "IS1006", "IS1008")
NOT_REQUESTS = ("yes", "no", "maybe", "cancel", "thank_you", "goodbye")  # CLINC's intents that are replies
NITE = "{http://nite.sourceforge.net/}"


class Utterance(NamedTuple):
    """One speaker's words. Times are 0 where the source has none, and so are the other unknowns None."""

    speaker: str
    start: float
    end: float
    text: str
    unfinished: bool | None = None
    backchannel: bool | None = None
    answered_by: frozenset[str] = frozenset()


@dataclass
class Conversation:
    """Utterances in the order in which they start. A machine's speaker is AGENT."""

    source: str
    name: str
    utterances: list[Utterance] = field(default_factory=list)

    @property
    def held_out(self) -> bool:
        # Real pauses in requests are few, and the built-in models need enough of them to learn how far to trust the readings.
        return held_out(self.name, 4 if self.source == "scout" else 10)


class Request(NamedTuple):
    source: str
    language: str
    text: str

    @property
    def held_out(self) -> bool:
        return held_out(self.text.lower())


def held_out(key: str, one_in: int = 10) -> bool:
    """Picks the fixed part that no language model is fitted on."""
    return zlib.crc32(key.encode()) % one_in == 0


def files(folder: Path, archive: str) -> dict[str, bytes]:
    with tarfile.open(folder / f"{archive}.tar.xz", "r|xz") as tar:
        found = {member.name: f.read() for member in tar if member.isfile() and (f := tar.extractfile(member))}
    return dict(sorted(found.items()))


def join_words(words: list[Utterance]) -> list[Utterance]:
    """Joins one speaker's words across short pauses."""
    joined: list[Utterance] = []
    for word in words:
        if joined and word.start - joined[-1].end < PAUSE:
            last = joined[-1]
            joined[-1] = word._replace(
                start=last.start, text=f"{last.text} {word.text}", backchannel=last.backchannel and word.backchannel
            )
        else:
            joined.append(word)
    return joined


def by_start(source: str, groups: dict[str, list[Utterance]]) -> list[Conversation]:
    return [Conversation(source, name, sorted(said, key=lambda u: u.start)) for name, said in groups.items()]


def switchboard(folder: Path) -> list[Conversation]:
    """Telephone chats, in lower case and with no punctuation."""
    calls: dict[str, list[Utterance]] = defaultdict(list)
    for path, data in files(folder, "switchboard").items():
        if not (side := re.search(r"(sw\d+)([AB])-", path)):
            continue
        words = []
        for row in data.decode().splitlines():
            _, start, end, word = row.split()
            if not word.isalpha():
                word = re.sub(r"^\[laughter-(.*)\]$|^\[(.*)/.*\]$|^\{(.*)\}$|_1$", r"\1\2\3", word)
            if "[" not in word and "<" not in word and not word.endswith("-"):
                words.append(Utterance(side[2], float(start), float(end), word.lower()))
        calls[side[1]] += join_words(words)
    return by_start("switchboard", calls)


def ami_backchannels(acts: bytes) -> set[int]:
    """Gives the numbers of the words that are in a backchannel."""
    numbers: set[int] = set()
    for act in re.findall(r"ami_da_1\)\"/>\s*<nite:child href=\"(.*?)\"", acts.decode("latin-1")):
        ends = [int(n) for n in re.findall(r"words(\d+)\)", act)]
        numbers.update(range(ends[0], ends[-1] + 1) if ends else ())
    return numbers


def ami(folder: Path) -> list[Conversation]:
    """Meetings, with punctuation. The meetings that Parley is scored on are left out."""
    archive = files(folder, "ami")
    meetings: dict[str, list[Utterance]] = defaultdict(list)
    for path, data in archive.items():
        side = re.search(r"words/(\w+)\.(\w)\.words\.xml", path)
        if not side or side[1].startswith(SCORED_MEETINGS):
            continue
        acts = archive.get(f"ami/dialogueActs/{side[1]}.{side[2]}.dialog-act.xml")
        backchannels = ami_backchannels(acts or b"")
        words: list[Utterance] = []
        for w in ElementTree.fromstring(data).iter("w"):
            text, start, end = (w.text or "").replace("_", ""), w.get("starttime"), w.get("endtime")
            if w.get("punc") and words:
                words[-1] = words[-1]._replace(text=words[-1].text + text, unfinished=text not in ".?!")
            elif text and start and end and not w.get("trunc") and not w.get("punc"):
                number = int(re.findall(r"\d+", w.attrib[f"{NITE}id"])[-1])
                words.append(Utterance(side[2], float(start), float(end), text, True, number in backchannels if acts else None))
        meetings[side[1]] += join_words(words)
    conversations = by_start("ami", meetings)
    for c in conversations:
        c.name = c.name[:6]  # a series of meetings has the same people, so it is held out whole
    return conversations


def multicat(folder: Path) -> list[Conversation]:
    """Three players' voice chat, as a recogniser wrote it. Times are whole seconds."""

    def seconds(clock: str) -> float:
        return float(sum(int(part) * 60**i for i, part in enumerate(reversed(clock.split(":")))))

    rows = list(csv.DictReader(io.StringIO(files(folder, "multicat")["multicat/utterances.csv"].decode())))
    answerers = defaultdict(set)
    for row in rows:
        for pair in re.findall(r"(\d+)b", row["adjacency_pairs"]):
            answerers[row["team"], row["trial"], pair].add(row["speaker"])
    trials: dict[str, list[Utterance]] = defaultdict(list)
    for row in rows:
        if text := " ".join(row["asr_text"].replace("|", " ").split()):
            cut_off = True if row["dialog_acts"].endswith("%--") else None
            pairs = re.findall(r"(\d+)a", row["adjacency_pairs"])
            answered_by = frozenset(who for pair in pairs for who in answerers[row["team"], row["trial"], pair]) - {row["speaker"]}
            said = Utterance(row["speaker"], seconds(row["start"]), seconds(row["end"]), text, cut_off, None, answered_by)
            trials[f"{row['team']} {row['trial']}"].append(said)
    conversations = by_start("multicat", trials)
    for c in conversations:
        c.name = c.name.split()[0]
    return conversations


def scout_pieces(text: str) -> Iterator[tuple[float, str]]:
    """Splits a command at its long pauses, and gives each piece with the pause before it."""
    pause, words = 0.0, list[str]()
    for part in re.split(r"(<[^>]*>)", text):
        if not part.startswith("<"):
            words += re.sub(r"[()\[\]]", " ", part).split()
        elif part.startswith("<pause") and words:
            length = re.search(r"\d*\.?\d+", part)
            if (seconds := float(length[0]) if length else PAUSE) >= PAUSE:
                yield pause, " ".join(words)
                pause, words = seconds, []
    if words:
        yield pause, " ".join(words)


def scout(folder: Path) -> list[Conversation]:
    """Commands to a robot, and its replies. Pauses inside a command are real, and the other times are made up."""
    conversations = []
    for path, data in files(folder, "scout").items():
        conversation, now = Conversation("scout", Path(path).name.split("_")[0]), 0.0
        for row in data.decode(errors="replace").splitlines():
            cells = row.split("\t")
            if len(cells) < 4 or cells[2] not in ("CMD", "DM->CMD") or "<X" in cells[3] or "calibrat" in cells[3]:
                continue
            pieces = list(scout_pieces(cells[3].strip('"')))
            for i, (pause, text) in enumerate(pieces):
                start = now + (pause or 3)
                now = start + 0.35 * len(text.split())
                speaker = "user" if cells[2] == "CMD" else AGENT
                conversation.utterances.append(Utterance(speaker, start, now, text, i < len(pieces) - 1))
        conversations.append(conversation)
    return conversations


def commands(conversation: Conversation) -> Iterator[list[str]]:
    """Gives each command to the robot, in the pieces between its pauses."""
    pieces = []
    for u in conversation.utterances:
        if u.speaker != AGENT:
            pieces.append(u.text)
            if not u.unfinished:
                yield pieces
                pieces = []


def taskmaster(folder: Path) -> list[Conversation]:
    """Written dialogs with a coffee bar's assistant."""
    return [
        Conversation(
            "taskmaster",
            dialog["conversation_id"],
            [Utterance("user" if u["speaker"] == "user" else AGENT, 0, 0, u["text"], False) for u in dialog["utterances"]],
        )
        for path, data in files(folder, "taskmaster").items()
        if path.endswith(".json")
        for dialog in json.loads(data)
    ]


def home_assistant_sentences(text: str) -> Iterator[str]:
    """Gives the items of every `sentences` list in a test file."""
    for block in re.findall(r"sentences:\s*\n((?:\s*(?:- |#).*\n)+)", text):
        for item in re.findall(r"^\s*- (.*)$", block, re.MULTILINE):
            if not item.startswith("sentences:"):
                yield item.split(" #")[0].strip().strip("\"'")


def requests(folder: Path) -> list[Request]:
    """Requests to assistants and to a house robot, each once."""
    found: list[Request] = []
    for path, data in files(folder, "requests").items():
        parts, text = path.split("/"), data.decode()
        if path.endswith("slurp/lm.txt"):
            found += [Request("slurp", "en", line) for line in text.splitlines()]
        elif parts[1] == "slurp":
            found += [Request("slurp", "en", json.loads(line)["sentence"]) for line in text.splitlines()]
        elif parts[1] == "clinc":
            rows = [row for split in json.loads(text).values() for row in split]
            found += [Request("clinc", "en", line) for line, intent in rows if intent not in NOT_REQUESTS]
        elif parts[1] == "huric":
            found += [Request("huric", parts[2], line) for line in re.findall(r"<sentence>(.*?)</sentence>", text)]
        elif len(parts) > 4 and parts[3] not in ("HassNevermind", "HassRespond"):
            found += [Request("home-assistant", parts[2].split("-")[0], line) for line in home_assistant_sentences(text)]
    return [request for request in dict.fromkeys(found) if request.text.strip()]
