"""Tables of trials and their protocols as files. `trials.read_trials` lists the steps."""
