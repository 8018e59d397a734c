"""The verbs for tables of trials: `inspect`, `fit`, `compare`, `simulate` and `recover`.

`search`, `sampler`, `pooling` and `scoring` do the numerical work. They see a model only through
its `Likelihood`.
"""
