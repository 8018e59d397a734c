"""The list of families, and the options that they have between them.

The commands, their flags, `help` and the API page are all made from this list. Nothing numerical is
imported here.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from motorlearn.adaptation.family import ADAPTATION
from motorlearn.analysis.family import Family
from motorlearn.bomi.family import BOMI
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.options import Declaration, checked, declarations
from motorlearn.core.words import listed
from motorlearn.reaching.family import REACHING

if TYPE_CHECKING:
    from motorlearn.core.model import Data

AnyFamily = Family[Any, Any, Any]

FAMILIES: tuple[AnyFamily, ...] = (ADAPTATION, BOMI, REACHING)

_TAKE_DATA = ("inspect", "measure", "fit", "compare")


def family_named(name: str) -> AnyFamily:
    """Return the family that some data or a model give as theirs."""
    by_name = {family.name: family for family in FAMILIES}
    if name not in by_name:
        raise unknown("family", name, by_name)
    return by_name[name]


def fitting_family(data: "Data") -> AnyFamily:
    """Return the family whose models meet some data, unless others are named."""
    own = family_named(data.family)
    return family_named(own.handover.family) if own.handover and not data.suits_own_models else own


def options_handed_on(family: AnyFamily) -> set[str]:
    """Return the reading options that a family accepts only to hand them on."""
    if family.handover is None:
        return set()
    theirs = declarations(family_named(family.handover.family).options["read"])
    return theirs.keys() - declarations(family.options["read"]).keys()


def options_of(verb: str) -> list[Declaration]:
    """Return every option that any family has for a verb, or for `read`.

    Those that all families have come first, and each of the others says which data it applies to.
    Where families give one name different meanings, these are joined.
    """
    families = [family for family in FAMILIES if verb in family.options]
    subjects: dict[str, dict[Declaration, list[str]]] = {}
    for family in families:
        for name, option in declarations(family.options[verb]).items():
            subjects.setdefault(name, {}).setdefault(option, []).append(family.subject)
    options = []
    for meanings in subjects.values():
        option, applies_to = next(iter(meanings.items()))
        if len(meanings) > 1:
            each = (f"For {listed(whose)}: {one.description}" for one, whose in meanings.items())
            details = replace(option.details, default=None, choices=())
            option = replace(option, meaning=" ".join(each), details=details)
        elif len(applies_to) < len(families):
            option = replace(option, applies_to=listed(applies_to))
        options.append(option)
    return sorted(options, key=lambda option: bool(option.applies_to))


def without_none(given: Mapping[str, object], verb: str) -> dict[str, object]:
    """Leave out the options that are None, which means not given, whichever family has them."""
    known = {option.name for option in options_of(verb)}
    return {name: value for name, value in given.items() if value is not None or name not in known}


def checked_options(family: AnyFamily, verb: str, given: Mapping[str, object]) -> Any:
    """Return a family's options for a verb, checked and with their defaults filled in."""
    if verb not in family.options:
        others = " or ".join([*family.verbs, "sweep"])
        subject = f"models of {family.subject}" if family.handover else family.subject
        raise InputError(f"{verb} does not apply to {subject}. Use {others}.")
    given = without_none(given, verb)
    own = declarations(family.options[verb])
    for name in given:
        if name in own:
            continue
        if any(option.name == name for option in options_of(verb)):
            raise InputError(f"`{name}` does not apply to {family.subject}. Leave it out.")
        if verb in _TAKE_DATA and any(option.name == name for option in options_of("read")):
            raise InputError(f"`{name}` says how to read the data. Give it to `read`.")
    return checked(family.options[verb], given)
