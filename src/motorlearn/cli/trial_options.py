"""Options that apply to tables of trials."""

from motorlearn.cli.options import Group

READING: Group = {}
FITTING: Group = {}
COMPARING: Group = {}
RECOVERING: Group = {}
