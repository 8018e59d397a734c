"""What the steps of reading pass on to the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from motorlearn.core.questions import Answer, Question
from motorlearn.io.rows.arranging import ReadingNotes


@dataclass
class Notes(ReadingNotes):
    """What is learned while reading, with what is left open.

    Attributes:
        questions: Reading goes on past each with a guess, so that `inspect` can draw the paths.
    """

    questions: list[Question] = field(default_factory=list)

    def ask(self, asks: str, evidence: str, answers: Sequence[Answer]) -> None:
        """Add a question."""
        self.questions.append(Question(asks, evidence, answers))
