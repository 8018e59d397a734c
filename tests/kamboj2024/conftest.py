import pytest

import motorlearn as ml


@pytest.fixture(scope="session")
def subject_file(shared):
    return shared / "data/hml-subject-1/data_save_01_syn.mat"


@pytest.fixture(scope="session")
def reproduced(subject_file):
    return ml.reproduce("kamboj2024", subject_file, quick=True)
