import pytest

pytest.register_assert_rewrite("release.pinning", "release.interface_cases")


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
