import pytest

import motorlearn as ml


@pytest.fixture(scope="session")
def subject_file(shared):
    return shared / "data/hml-subject-1/data_save_01_syn.mat"


@pytest.fixture(scope="session")
def reproduce():
    """Reproduce the paper quickly, running each distinct sweep only once in all the tests.

    Every recording here has subject 1's map and first four synergies, and so asks for the same
    sweeps. They are seeded, and a result cannot be changed, so it is safe to share them.
    """
    run_sweep = ml.sweep
    results = {}

    def shared_sweep(study):
        interface = study["protocol"]["interface"]
        key = (repr(study), interface.cursor_map.tobytes(), interface.basis().tobytes())
        if key not in results:
            results[key] = run_sweep(study)
        return results[key]

    def run(data):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ml, "sweep", shared_sweep)
            return ml.reproduce("kamboj2024", data, quick=True)

    return run


@pytest.fixture(scope="session")
def reproduced(reproduce, subject_file):
    return reproduce(subject_file)
