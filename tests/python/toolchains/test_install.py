import io
import subprocess
import sys

import pytest

from offloadkit.cli import main
from offloadkit.errors import UsageError
from offloadkit.toolchains import install
from offloadkit.toolchains.amd import ROCM
from offloadkit.toolchains.prefix import create, is_complete


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFLOADKIT_TOOLCHAIN_DIR", str(tmp_path / "mes outils é"))
    return tmp_path / "mes outils é"


def test_an_interrupted_installation_is_ignored_and_then_started_afresh(folder):
    def interrupted(prefix):
        (prefix / "bin").mkdir()
        (prefix / "bin/half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        create(folder, interrupted)
    assert not is_complete(folder)
    create(folder, lambda prefix: (prefix / "whole").touch())
    assert is_complete(folder)
    assert [path.name for path in folder.glob("[!.]*")] == ["whole"]


def test_files_that_someone_else_put_there_are_left_alone(folder, capsys):
    notes = folder / ROCM.package.name / "notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    assert main(["toolchain", "install", "--yes", "rocm"]) == 2
    assert "did not install" in capsys.readouterr().err
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("answer", ["", "\n", "no\n"])
def test_nothing_is_installed_until_the_licences_are_accepted(folder, monkeypatch, capsys, answer):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    assert main(["toolchain", "install", "cuda"]) == 2
    output = capsys.readouterr()
    assert "500 MB" in output.out
    assert "CUDA EULA" in output.out
    assert "CPU runtime does not work from" in output.out
    assert "--yes" in output.err
    assert not folder.exists()


def test_a_part_that_fails_does_not_hold_up_the_others(folder, monkeypatch, capsys):
    def without_apt(prefix):
        raise UsageError("this machine lacks apt")

    monkeypatch.setattr(install, "fill_with_ocloc", without_apt)
    monkeypatch.setattr(install, "fill_from_conda", lambda specs, prefix: None)
    monkeypatch.setattr(sys, "stdin", io.StringIO("Y\r\n"))
    assert main(["toolchain", "install", "ocloc", "rocm"]) == 2
    assert "ocloc was not installed: this machine lacks apt" in capsys.readouterr().err
    assert ROCM.package.installed


def test_two_installations_at_once_both_succeed_and_a_third_does_nothing(folder, capsys):
    words = ["toolchain", "install", "--yes", "ROCm"]
    twins = [subprocess.Popen([sys.executable, "-m", "offloadkit", *words]) for _ in range(2)]
    assert [twin.wait() for twin in twins] == [0, 0]
    assert (ROCM.installed() / "oclc_isa_version_90a.bc").is_relative_to(folder)
    assert (ROCM.installed() / "oclc_isa_version_90a.bc").read_bytes().startswith(b"BC")
    assert main(words) == 0
    assert capsys.readouterr().out == "rocm-6.4.3 is already installed\n"


def test_other_releases_of_dpcpp_are_chosen_by_name():
    (package,) = install.select_packages(["dpcpp-2025.1.0"])
    assert package.conda_specs == ("dpcpp_impl_linux-64==2025.1.0",)


@pytest.mark.parametrize("name", ["cudnn", "dpcpp-../x"])
def test_an_unknown_part_is_refused_with_the_choices(name):
    with pytest.raises(UsageError, match="cuda, hip, dpcpp, cuda-toolkit, rocm"):
        install.select_packages([name])


def test_a_folder_that_search_paths_cannot_hold_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OFFLOADKIT_TOOLCHAIN_DIR", str(tmp_path / "a:b"))
    assert main(["toolchain", "install", "--yes"]) == 2
    assert "holds a ':'" in capsys.readouterr().err
