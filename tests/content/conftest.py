import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def convert(tmp_path_factory):
    """Has LibreOffice save a file in another format."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("documents")

    def run(source, extension):
        target = folder / f"{source.stem}.{extension}"
        if not target.exists():
            command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
            command += ["--headless", "--convert-to", extension, "--outdir", folder, source]
            subprocess.run(command, check=True, capture_output=True)
        return target.read_bytes()

    return run
