"""Tables of trials and their protocols as files."""
