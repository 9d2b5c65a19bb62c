"""Engine: what does one replicate measure?"""

from typing import ClassVar, Protocol

from consist.messages import Note
from consist.problems.base import Problem
from consist.records.measurements import Diagnosis, Measurement
from consist.rules.parts.recipe import Rule
from consist.rules.parts.trial import Trial


class Engine(Protocol):
    version: ClassVar[int]  # raise it when a change alters any replicate's value

    def refusal(self, rule: Rule, problem: Problem) -> Note | None:
        """Why it cannot run this rule on this problem, if it cannot."""

    def measure(self, rule: Rule, trial: Trial) -> Measurement: ...

    def diagnose(self, rule: Rule, trial: Trial) -> Diagnosis: ...
