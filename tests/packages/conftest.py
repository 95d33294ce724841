"""The builds that the tests share. Each is made outside the checkout, from a copy of it."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from building import ROOT, cmake_build, cmake_configure, cmake_install, run, snippet


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as a git repository, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Snapshot")
    return folder


@pytest.fixture(scope="session")
def wgpu_native(tmp_path_factory):
    """A prefix laid out like a release of wgpu-native, from the copy in its Python package."""
    prefix = tmp_path_factory.mktemp("wgpu-native")
    resources = Path(find_spec("wgpu").origin).with_name("resources")
    files = {
        "webgpu.h": "include/webgpu/webgpu.h",
        "libwgpu_native-release.so": "lib/libwgpu_native.so",
    }
    for source, name in files.items():
        (prefix / name).parent.mkdir(parents=True)
        shutil.copy(resources / source, prefix / name)
    return prefix


@pytest.fixture(scope="session")
def gcc_build(repository, wgpu_native):
    """The folder that the manual builds in, set up for both backends."""
    cmake_configure(
        repository,
        repository / "out",
        ANYGEMM_WEBGPU="ON",
        CMAKE_PREFIX_PATH=wgpu_native,
        CMAKE_EXPORT_COMPILE_COMMANDS="ON",
        CMAKE_INSTALL_LIBDIR="lib",
    )
    return repository / "out"


@pytest.fixture(scope="session")
def shared(tmp_path_factory, repository, gcc_build):
    """A shared library and the command, installed by the manual's commands and then moved."""
    home = tmp_path_factory.mktemp("home")
    run("bash", "-ec", snippet("docs/install.md", "sh", "cmake"), cwd=repository, HOME=home)
    return (home / ".local").rename(tmp_path_factory.mktemp("moved") / ".local")


@pytest.fixture(scope="session")
def clang_consumer(tmp_path_factory, repository):
    """An application that fetches anygemm, and builds it as a static library."""
    folder = tmp_path_factory.mktemp("clang")
    cmake_build(
        repository / "tests/packages/consumer",
        folder,
        URL=repository.as_uri(),
        CMAKE_C_COMPILER="clang",
        CMAKE_CXX_COMPILER="clang;--driver-mode=g++",
        CMAKE_INSTALL_LIBDIR="lib",
    )
    return folder


@pytest.fixture(scope="session")
def static(tmp_path_factory, repository, clang_consumer):
    consumer = repository / "tests/packages/consumer"
    cmake_build(consumer, clang_consumer, ANYGEMM_INSTALL="ON")
    prefix = cmake_install(clang_consumer, tmp_path_factory.mktemp("static") / "prefix")
    run("cmake", "-UANYGEMM_INSTALL", clang_consumer)
    return prefix
