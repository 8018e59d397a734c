"""`python -m motorlearn`."""

from motorlearn.cli import main

main()
