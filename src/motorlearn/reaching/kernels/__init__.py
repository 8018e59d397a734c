"""The compiled inner loops: the arm, the learner and one run of an experiment."""
