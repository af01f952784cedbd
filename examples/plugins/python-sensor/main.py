"""A Parley sensor."""

from dataclasses import dataclass
from datetime import timedelta

import parley


@dataclass
class Typist(parley.Sensor):
    """One person who looks at the agent and types a line now and then."""

    # Fields are set under `options:` in the config, which is checked against them.
    person: str = parley.option("ana", doc="Who types.")
    lines: list[str] = parley.option(["hello there", "what can you do"], doc="What they type.")
    every: timedelta = parley.option(timedelta(seconds=2), min=0.01, doc="The time between lines.")

    # To subscribe, set needs = parley.Needs(audio=True, speech=True, events=True) and read host.inputs().

    def run(self, host: parley.Host) -> None:
        """A real sensor opens its device here. After an exception, the host runs it again."""
        for i, line in enumerate(self.lines):
            host.sleep(self.every.total_seconds())
            t = i * self.every.total_seconds()
            host.emit(
                parley.Observation(t=t, gaze={"person": self.person, "target": "agent"}),
                parley.Observation(t=t, words={"person": self.person, "text": line, "typed": True}),
            )


if __name__ == "__main__":
    parley.serve(Typist, "example")
