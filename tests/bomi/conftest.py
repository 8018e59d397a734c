import pytest

import motorlearn as ml


@pytest.fixture(scope="session")
def subject_file(shared):
    return shared / "data" / "hml-subject-1" / "data_save_01_syn.mat"


@pytest.fixture(scope="session")
def subject(subject_file):
    return ml.read(subject_file)


@pytest.fixture(scope="session")
def small_protocol():
    """A synthetic experiment that fits in a second or two."""
    return ml.protocol("hml", sessions=2, trials=20, trial_duration=3.0, interface={"joints": 6})


@pytest.fixture(scope="session")
def small_run(small_protocol):
    return ml.simulate(
        "hml",
        small_protocol,
        parameters={"delay": 0.4, "gamma": 0.3},
        trajectories=True,
        joints=True,
    )
