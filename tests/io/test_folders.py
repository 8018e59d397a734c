"""Result folders lose nothing: no result, no input, and nothing of the user's."""

import errno
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import motorlearn as ml
from motorlearn.cli import app
from motorlearn.io.folder import claimed, first_free

only_posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes or limits")

HOLDER = """
import sys, time
from pathlib import Path
from motorlearn.io.folder import claimed
with claimed(Path(sys.argv[1])) as destination, destination.draft() as draft:
    (draft / "half.csv").write_text("half")
    print("held", flush=True)
    time.sleep(100)
"""


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path("out")


def fill(folder, text, *names, overwrite=False):
    with claimed(folder, overwrite) as destination, destination.draft() as draft:
        for name in ("result.nc", *names):
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def content(folder):
    """Return every file's text by name, but for the manifest."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    texts = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
    return {name: text.decode("latin-1") for name, text in texts.items() if "-files" not in name}


def run(line):
    """Run a command in this process, and let its InputError through."""
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_a_second_command_is_refused_and_a_killed_ones_draft_is_cleared(out):
    with subprocess.Popen([sys.executable, "-c", HOLDER, out], stdout=subprocess.PIPE) as first:
        try:
            assert first.stdout.readline().strip() == b"held"
            with pytest.raises(ml.InputError, match="another command is writing"):
                run("simulate single-rate --out out --overwrite")
            with first_free(out) as destination:
                assert destination.folder == Path("out-2")
        finally:
            first.kill()
    assert list(out.rglob("half.csv"))
    fill(out, "new")
    assert content(out) == {"result.nc": "new"}
    assert list(Path().iterdir()) == [out]


def test_only_what_we_wrote_and_nobody_changed_is_deleted(out):
    fill(out, "old", "data.csv", "edited.csv", "stale.csv", "figures/stale.svg")
    for name in ("data.csv", "edited.csv", "added.csv", "added-earlier.csv", "notes.txt"):
        (out / name).write_text(f"my {name}")
    (out / "empty").mkdir()
    with pytest.raises(ml.InputError, match="overwrite=True"):
        fill(out, "new")
    fill(out, "new", "data.csv", "added.csv", overwrite=True)
    assert content(out) == {
        **dict.fromkeys(["result.nc", "data.csv", "added.csv"], "new"),
        **{name: f"my {name}" for name in ("edited.csv", "added-earlier.csv", "notes.txt")},
        "data-earlier.csv": "my data.csv",
        "added-earlier-2.csv": "my added.csv",
    }
    assert [path.name for path in out.iterdir() if path.is_dir()] == ["empty"]


def test_another_programs_files_are_not_taken_for_a_result(out):
    out.mkdir()
    theirs = {"result.nc": "ocean", "report.html": "ocean"}
    for name, text in theirs.items():
        (out / name).write_text(text)
    with pytest.raises(ml.InputError, match="no earlier result"):
        fill(out, "new", overwrite=True)
    assert content(out) == theirs


def test_a_list_without_hashes_deletes_nothing_and_cannot_reach_outside(out):
    fill(out, "old", "data.csv")
    (out / ".motorlearn-files").write_text("data.csv\nresult.nc\n../outside.csv")  # As 0.1.0's.
    Path("outside.csv").write_text("mine")
    fill(out, "new", overwrite=True)
    kept = {"data-earlier.csv": "old", "result-earlier.nc": "old"}
    assert content(out) == {"result.nc": "new", **kept}
    assert Path("outside.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "line",
    [
        "fit out/data.csv",
        "fit out",
        "inspect responses.csv --schedule out/schedule.csv",
        "recover single-rate --protocol gradual --typical out",
        "simulate single-rate --parameters out",
        "sweep like.toml",
    ],
)
def test_a_command_never_replaces_what_it_reads(out, line):
    runs = ml.simulate("single-rate")
    with claimed(out) as destination, destination.draft() as draft:
        runs.data.to_csv(draft / "data.csv", index=False)
        runs.schedule.to_csv(draft / "schedule.csv", index=False)
        (draft / "result.nc").write_text("a result")
    runs.data[["trial", "response"]].to_csv("responses.csv", index=False)
    Path("like.toml").write_text('model = "single-rate"\nlike = "out/data.csv"\ngrid.rate = [0.1]')
    before = content(out)
    with pytest.raises(ml.InputError, match="this input would be lost"):
        run(f"{line} --out out --overwrite")
    assert content(out) == before


def test_an_interface_is_an_input_too(out):
    fill(out, "an interface", "interface.nc")
    with pytest.raises(ml.InputError, match="this input would be lost"):
        run("simulate hml --interface out/interface.nc --out out --overwrite")


def test_save_keeps_the_file_that_its_result_was_made_from(out):
    ml.save(ml.simulate("single-rate"), out)
    data = (out / "data.csv").read_bytes()
    ml.save(ml.inspect(out / "data.csv"), out, overwrite=True)
    assert (out / "data.csv").read_bytes() == data


def test_save_keeps_the_interface_that_a_simulation_read(out):
    with claimed(out) as destination, destination.draft() as draft:
        shutil.copy(Path(__file__).parents[1] / "stored" / "version-1" / "interface.nc", draft)
    protocol = {"sessions": 1, "trials": 2, "interface": "out/interface.nc"}
    ml.save(ml.simulate("hml", protocol), out, overwrite=True)
    assert (out / "interface.nc").exists()


@only_posix
def test_the_users_permissions_stay(out):
    out.mkdir(mode=0o700)
    fill(out, "old", "names.csv")
    (out / "names.csv").chmod(0o600)
    (out / "private").mkdir(mode=0o710)
    fill(out, "new", "names.csv", overwrite=True)
    modes = [stat.S_IMODE((out / name).stat().st_mode) for name in (".", "names.csv", "private")]
    assert modes == [0o700, 0o600, 0o710]


@only_posix
def test_a_new_file_is_as_private_as_the_changed_one_whose_name_it_takes(out):
    fill(out, "old", "names.csv")
    (out / "names.csv").write_text("edited")
    (out / "names.csv").chmod(0o600)
    fill(out, "new", "names.csv", overwrite=True)
    assert stat.S_IMODE((out / "names.csv").stat().st_mode) == 0o600


def test_a_drive_that_refuses_permissions_still_takes_a_result(out, monkeypatch):
    fill(out, "old")
    deny(monkeypatch, "chmod", out / ".motorlearn-draft" / "new" / "result.nc")
    fill(out, "new", overwrite=True)
    assert content(out) == {"result.nc": "new"}


def test_a_colleagues_private_folder_is_passed_over(out, monkeypatch):
    out.mkdir()
    deny(monkeypatch, "iterdir", out)
    with first_free(out) as destination:
        assert destination.folder == Path("out-2")


def test_macos_sidecars_are_neither_content_nor_part_of_a_result(out):
    out.mkdir()
    (out / "._.motorlearn-lock").write_text("")
    fill(out, "new", "._result.nc")
    assert "._" not in (out / ".motorlearn-files").read_text()


@only_posix
def test_a_link_may_lead_to_a_folder_that_is_yet_to_be_made(out):
    out.symlink_to("elsewhere")
    fill(out, "new")
    assert content(Path("elsewhere")) == {"result.nc": "new"}


def test_a_path_through_a_missing_folder_costs_the_user_no_folder(out):
    out.mkdir()
    roundabout = Path("missing", "..", out)
    with claimed(roundabout):
        pass
    assert list(Path().iterdir()) == [out]


@pytest.mark.parametrize("failing", range(5))
def test_a_failure_at_any_move_leaves_things_as_they_were(out, monkeypatch, failing):
    fill(out, "old", "a.csv")
    before = content(out), (out / ".motorlearn-files").read_text()
    moves, rename = iter(range(99)), Path.rename

    def interrupted(source, target):
        if next(moves) == failing:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fill(out, "new", "a.csv", "figures/b.svg", overwrite=True)
    assert (content(out), (out / ".motorlearn-files").read_text()) == before
    assert not (out / "figures").exists()


def test_a_folder_that_gets_no_result_is_not_left_behind():
    with pytest.raises(KeyboardInterrupt), claimed(Path("new", "deep")) as place, place.draft():
        raise KeyboardInterrupt
    assert not any(Path().iterdir())


def test_the_current_folder_can_be_filled_and_refilled():
    Path(".DS_Store").write_text("")
    fill(Path(), "old", "old.csv")
    fill(Path(), "new", overwrite=True)
    assert content(Path()) == {"result.nc": "new", ".DS_Store": ""}


def deny(monkeypatch, method, name):
    """Refuse a method on one file, as Windows does while Excel has it open."""
    original = getattr(Path, method)

    def denied(path, *arguments, **options):
        if path == name:
            raise PermissionError(errno.EACCES, "in use")
        return original(path, *arguments, **options)

    monkeypatch.setattr(Path, method, denied)


def test_a_file_that_is_open_elsewhere_stops_the_command_before_its_work(out, monkeypatch):
    fill(out, "old", "data.csv")
    deny(monkeypatch, "open", out / "data.csv")
    with pytest.raises(ml.InputError, match=r"data\.csv: this file is open in another program"):
        run("simulate no-such-model --out out --overwrite")


@pytest.mark.skipif(os.name != "nt", reason="only Windows keeps others out of an open file")
def test_windows_own_refusal_is_seen_before_the_work(out):
    import _winapi

    fill(out, "old", "data.csv")
    share_only_reading = 1
    arguments = (_winapi.GENERIC_READ, share_only_reading, 0, _winapi.OPEN_EXISTING, 0, 0)
    handle = _winapi.CreateFile(str(out / "data.csv"), *arguments)
    try:
        with pytest.raises(ml.InputError, match="open in another program"):
            run("simulate no-such-model --out out --overwrite")
    finally:
        _winapi.CloseHandle(handle)


def test_a_result_that_cannot_be_moved_in_is_kept_and_named(out, monkeypatch):
    fill(out, "old", "data.csv")
    deny(monkeypatch, "rename", out / "data.csv")
    with pytest.raises(ml.InputError, match=r"The result is kept in out.new-result"):
        run("simulate single-rate --out out --overwrite")
    assert ml.load(out / "new-result").kind == "adaptation.simulate"
    assert (out / "result.nc").read_text() == (out / "data.csv").read_text() == "old"


def test_a_result_is_kept_even_if_its_summary_cannot_be_printed(out, monkeypatch):
    def full(result):
        raise OSError(errno.ENOSPC, "No space left on device")

    fill(out, "old", "data.csv")
    deny(monkeypatch, "rename", out / "data.csv")
    monkeypatch.setattr("motorlearn.cli.output.print_summary", full)
    with pytest.raises(ml.InputError, match="The result is kept in"):
        run("simulate single-rate --out out --overwrite")


@only_posix
def test_a_full_disk_gets_a_message(command):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = command("simulate", "two-rate", "--runs", 20, "--out", "out", exits=2, preexec_fn=limit)
    assert "out: cannot write there (File too large). No other place" in done.stderr
    assert not any(Path().iterdir())


def test_a_sweep_saves_no_absolute_path(out, tmp_path):
    files = [tmp_path / "ann" / "a.nc", tmp_path / "bob" / "a.nc", tmp_path / "bob" / "b.nc"]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        shutil.copy(Path(__file__).parents[1] / "stored" / "version-1" / "interface.nc", file)
    grid = {"interface": [files[0], *map(str, files[1:])]}
    protocol = {"sessions": 1, "trials": 2}
    ml.save(ml.sweep({"model": "hml", "protocol": protocol, "grid": grid, "runs": 2}), out)
    assert list(ml.load(out).sweep["interface"].unique()) == ["a.nc (1)", "a.nc (2)", "b.nc"]
    assert not any(tmp_path.name in text for text in content(out).values())
