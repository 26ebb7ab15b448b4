import os
import shutil
import tempfile
from pathlib import Path

import pytest
from huggingface_hub import errors, hf_hub_download
from hypothesis import settings

from memd.host.settings import Settings
from tests.support.user import User

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    """`-m "not daemon"` selects the quick tests."""
    if "new_user" in item.fixturenames:
        item.add_marker("daemon")


@pytest.fixture(scope="session")
def model():
    """The real model's folder: MEMD_TEST_MODEL, or else a 23 MB download from Hugging Face."""
    if folder := os.environ.get("MEMD_TEST_MODEL"):
        return folder
    try:
        hf_hub_download(Settings().model, "onnx/model_quantized.onnx")
        return str(Path(hf_hub_download(Settings().model, "tokenizer.json")).parent)
    except errors.LocalEntryNotFoundError:
        pytest.skip("the model cannot be downloaded; set MEMD_TEST_MODEL to a folder that has it")


@pytest.fixture
def new_user():
    """Makes users, each with a scratch HOME and MEMD_HOME, and stops their daemons afterwards."""
    # Not tmp_path: the path of a socket must be short.
    folder = Path(tempfile.mkdtemp(prefix="memd-")).resolve()
    users = []

    def make():
        users.append(User(folder / str(len(users))))
        return users[-1]

    yield make
    for each in users:
        each.stop()
    logs = [each.memd_home / "memd.log" for each in users if not each.expects_failures]
    lines = [line for log in logs if log.exists() for line in log.read_text().splitlines()]
    shutil.rmtree(folder, ignore_errors=True)
    assert not [line for line in lines if '"frames"' in line]


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture(params=["jotbook", "private", "markdown", "memcrate", "journal"])
def vault(request, user):
    """The name of an empty vault, once in each writable format. The user is in a repository."""
    user.repository()
    if request.param == "private":
        user.memctl("forget", user.add("--global", "Makes the vault")["id"], "--purge")
        return "global"
    if request.param == "markdown":
        return user.notes({}).name
    user.memctl("init", "--format", request.param)
    return {"jotbook": "shop"}.get(request.param, request.param)
