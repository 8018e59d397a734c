"""What a file leaves open, where a guess could change the result.

A family's reader does not stop for these. It hands them over with its data (`Data.questions`), and
the verbs that estimate something refuse to start until reading options have answered them all.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from motorlearn.core.errors import InputError
from motorlearn.core.words import counted


class Answer(NamedTuple):
    """One thing that may be true of the data, and the reading options that say so.

    Attributes:
        case: What follows "If", such as "every trial was seen".
        options: Values by keyword. With them added, the question must not come up again.
    """

    case: str
    options: Mapping[str, object]


@dataclass(frozen=True)
class Question:
    """A doubt about how some data were read. Those that ask the same are shown as one.

    Attributes:
        asks: The question itself.
        evidence: What raised it, in whole sentences.
        answers: Every plausible answer.
        column: The unused column that raised it, if one did. An analysis that uses it settles it.
    """

    asks: str
    evidence: str
    answers: Sequence[Answer]
    column: str | None = None


def spelled(options: Mapping[str, object]) -> str:
    """Return options as a message names them: `clamp='kind=probe'` `feedback='normal'`."""
    return " ".join(f"`{name}={value!r}`" for name, value in options.items())


def in_words(questions: Iterable[Question]) -> list[str]:
    """Return each question as text: the question with its evidence, and a line for each case."""
    by_wording: dict[str, list[Question]] = {}
    for question in questions:
        by_wording.setdefault(question.asks, []).append(question)
    texts = []
    for asks, same in by_wording.items():
        evidence = " ".join(question.evidence for question in same)
        texts.append("\n  ".join([f"{asks} {evidence}", *_cases(same)]))
    return texts


def as_cautions(questions: Iterable[Question]) -> list[str]:
    """Return open questions as the cautions of a verb that does not stop for them."""
    return [f"A fit of the data will ask: {one}" for one in in_words(questions)]


def require_answers(questions: Iterable[Question]) -> None:
    """Stop with all open questions at once, so that the user need answer only once."""
    asked = in_words(questions)
    if asked:
        opening = (
            f"The data leave {counted(len(asked), 'question')} open, and a guess could change the "
            "result. Add the reading options that are true of your experiment."
        )
        if len(asked) > 1:
            opening += " One answer may settle several questions."
        raise InputError("\n\n".join([opening, *asked]))


def _cases(questions: Iterable[Question]) -> list[str]:
    alternatives: dict[str, list[str]] = {}
    for question in questions:
        for case, options in question.answers:
            alternatives.setdefault(case, []).append(spelled(options))
    return [f"If {case}: {' or '.join(dict.fromkeys(ways))}" for case, ways in alternatives.items()]
