"""Puts calls and mentions into real talk, where people really put them."""

import random
import re

from styles import CALLED, END, MENTIONED, TRADE, UNSPACED, Stylist

ROLE = re.compile(r"(?i)\b(medic|engineer|transporter)\b(?!')")
# The words on either side that show a role to be spoken of, not to.
MENTION_BEFORE = re.compile(
    r"(?i)\b(this|is|it's|the|a|an|i'm|i am|as|for|to|with|from|of|by|our|your|my|tell|ask|let|have|if|when|until|once|me and|where's) $"
)
MENTION_AFTER = re.compile(
    r"(?i) (here(?! (is|you))|speaking|again|and (i|me|the|medic|engineer|transporter)|(is|was|has|does)(?! (there|it|this|that|the|any\w*))"
    r"|(can|will|should|could|would)(?! (you|i|we))|needs|wants|said|says|goes|comes|gets|knows|finished|moving|heading)\b"
)
OPENING = re.compile(r"(?i)((all right|alright|okay|yeah|yes|no|oh|so|and|but|well|um|uh|right|now)\b[,.]? )+")
CLAUSE = re.compile(r"(?i)(?<=[.?,]) | (?=(?:and|but|so|because) (?:i|we|you|then|it's)\b|(?:can|could|do|did|are) you\b|if you\b|let's\b)")
# Pronouns whose place a name can take: a person's, an object's, or a thing's before its verb or at the end.
PRONOUN = re.compile(
    r"(?i)\b(?:(?:he|she|his)\b(?!'[^s])|(?:him|them|me)\b(?!')|(?<!')us\b"
    r"|^(?:it|that|this)(?= (?:(?:just|really|never|always|still) )?(?:\w+[^s\W]s|\w+ed|is|doesn't|didn't|isn't|wasn't|would|will|might)\b)"
    r"|(?<=\w )it(?=[.?]?$)|^(?:we|they)(?= )"
    r"|^i(?= (?:\w+[^e\W]ed|was|had|said|told|took|gave|went|came|saw|left|made|found|lost|bought|threw|sent|knew|can|can't|didn't)\b))"
)
# A name before one of these would read as the subject of a fragment.
NO_SUBJECT = re.compile(
    r"(?i)(and|or|of|\w+[^e\W]ed|said|says|had|(is|was|has|does|can|will|would|could)(n't)?(?! (i|you|we|they|he|she|it|th\w+|any\w+|your|my|our|[%@]))"
    r"|doesn't|wants|needs|looks|seems|went|came|took|told|gave|made)\b"
)
OPENERS = (
    "{all right|alright|awesome|yeah|and|okay so|okay|so|oh|hey|hey|um|uh|cool|great|perfect|yep|no|sorry|thanks|wait|well|right|now"
    "|also|actually|but|and then|oh and|got it|sounds good|nice|good|yes|oh hey|all right so|yeah okay|thank you|by the way}"
)
# A name after one of these would be its object or its subject.
OPEN_ENDED = re.compile(
    r"(?i)\b(a|an|the|to|of|for|with|at|from|by|about|like|and|or|but|is|was|my|your|his|their|our|if|than|tell|ask|see|saw|call|called|named"
    r"|met|told|asked|need|want|i|we|they|he|she|it's|that's|i'm|because|when)\W*$"
)


def mark_roles(text: str, rng: random.Random) -> str:
    """Marks the roles by which MultiCAT's players call each other: as members, as other names, or as trades that match nobody."""
    form = rng.choices(["member", "name", "trade"], [35, 35, 30])[0]

    def mark(m: re.Match[str]) -> str:
        called = not (MENTION_BEFORE.search(text[: m.start()]) or MENTION_AFTER.match(text[m.end() :]))
        if form == "name":
            return "@" if called else "%"
        if form == "trade":
            return TRADE + m[0] + END if called else m[0]
        return (CALLED if called else MENTIONED) + m[0] + END

    return ROLE.sub(mark, text)


def insert_call(text: str, stylist: Stylist, whole: bool) -> str:
    """Calls someone at the start, after an opener, between clauses or, if the line is whole, at its end."""
    rng = stylist.rng
    place = rng.choices(["start", "opener", "between", "end"], [30, 27, 18, 25])[0]
    if place == "end" and whole and len(text.split()) < 16 and not OPEN_ENDED.search(text):
        body = text.rstrip(".,?!")
        return f"{body}, @{text[len(body) :]}"
    joints = [m.start() for m in CLAUSE.finditer(text) if not OPEN_ENDED.search(text[: m.start()])]
    if place == "between" and joints:
        at = rng.choice(joints)
        return f"{text[:at].rstrip(',')}, @,{text[at:]}"
    opening = OPENING.match(text)
    rest = text[opening.end() :] if opening else text
    if NO_SUBJECT.match(rest):
        return text
    if place == "start":
        return f"@, {rest}"
    return f"{opening[0] if opening else stylist.fill(OPENERS + '{,|}') + ' '}@, {rest}"


def insert_mention(text: str, rng: random.Random) -> str:
    """Names someone whom the line speaks of. Half the lines start at a subject, where a mention is most like a call."""
    m = rng.choice(list(PRONOUN.finditer(text)))
    before = "" if m[0].lower() in ("he", "she", "his") and rng.random() < 0.5 else text[: m.start()]
    forms = {"his": ["%'s"], "we": ["% and I", "% and I", "Me and %", "%, % and I"], "they": ["% and %", "%, % and %"]}
    return before + rng.choice(forms.get(m[0].lower(), ["%"])) + text[m.end() :]


def insert_title(text: str, language: str, stylist: Stylist) -> str:
    """Puts a name that is no call into a foreign line. Those lines are few, so any new word in one would pass for a call."""
    title = stylist.fill("{<name>|<coined>|<rare>|<noun>|<name> <surname>|<noun> <noun>}")
    if language in UNSPACED:
        return title + stylist.fill("{の|の|で|は|を|から}" if language == "ja" else "{的|在|}") + text
    words = text.split()
    at = stylist.rng.randrange(len(words))
    # Between commas it would be a call.
    if at and words[at - 1][-1].isalpha() and words[at].rstrip(".?!").isalpha():
        words[at] = title + words[at][len(words[at].rstrip(".?!")) :]
    return " ".join(words)
