"""What the models of error size share."""

from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.suitability import is_in_degrees
from motorlearn.adaptation.trials import Trials
from motorlearn.core.errors import InputError


class ErrorSizeModel(TrialModel):
    """A model whose constants and ranges are in degrees of visual error."""

    def check_data(self, data: Trials) -> None:
        """Refuse any other unit."""
        if not is_in_degrees(data.table, data.unit):
            found = f"in {data.unit:.40}" if data.unit else "too small to be degrees"
            raise InputError(
                f"{self.name} is a model of errors in degrees, and these are {found}. If they are "
                "degrees after all, say so with `unit='degrees'`."
            )
