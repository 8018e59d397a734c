"""What every verb does around a family's own work: check options, ask, run, and keep a record."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from motorlearn.api import catalogue
from motorlearn.api.families import checked_options, family_named
from motorlearn.core.formulas import columns_in
from motorlearn.core.model import Data, Model, Protocol
from motorlearn.core.options import declarations, for_the_record
from motorlearn.core.parallel import running
from motorlearn.core.questions import require_answers
from motorlearn.io.files import before_each_read, fingerprint


class Call:
    """One call of a family's verb, with its options checked."""

    def __init__(self, family: str, verb: str, given: Mapping[str, object]) -> None:
        self.family = family_named(family)
        self.options = checked_options(self.family, verb, given)
        self._verb = self.family.verbs[verb]
        self._files_read: list[Path] = []

    @property
    def settings(self) -> dict[str, Any]:
        """The options that belong in the result's record."""
        return for_the_record(self._verb.options, self.options)

    def protocol(self, model: Model, source: Any) -> Protocol:
        """Return the protocol that a user named, or that some data were gathered in."""
        if isinstance(source, Data):
            catalogue.models_of_one_family(model, source.family)
            source = source.protocol
        changing = declarations(self.family.protocol_options)
        changes = {name: value for name, value in self.options.items() if name in changing}
        with before_each_read(self._files_read.append):
            return catalogue.protocol(model, source, **changes)

    def ask(self, data: Data, models: Sequence[Model]) -> None:
        """Stop if the data leave open something that could change what these models find."""
        columns = [self.options[name] for name in ("by", "phases") if name in self.options]
        columns += columns_in(self.options.get("formula"))
        require_answers(data.questions(models, columns))

    def run(self, *arguments: object) -> Any:
        """Hand the work to the family."""
        function = self._verb.run()
        with (
            running(self.options.get("workers"), self.options.get("executor")),
            before_each_read(self._files_read.append),
        ):
            return function(*arguments, self.options)

    def origin(self, source: object) -> dict[str, Any]:
        """Return what a record should say of the data, and of any file that an option named."""
        inputs = fingerprint(*self._files_read)
        if not isinstance(source, Data):
            return {"inputs": inputs}
        others = {f"{name} (2)" if name in source.inputs else name: inputs[name] for name in inputs}
        return {"inputs": {**source.inputs, **others}, "reading": source.read_with}
