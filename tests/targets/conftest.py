import pytest


@pytest.fixture(autouse=True)
def _private_platformio(tmp_path, monkeypatch):
    """An older PlatformIO's folder would make this one go online, to upgrade it."""
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "platformio"))
