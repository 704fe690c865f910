"""Eggs of the project, told apart by the User-Agent that their jobs send."""

import io
import shutil
import zipfile

from tests.support.commands import ROOT


def _marked(settings, agent):
    return f"{settings}\nUSER_AGENT = {agent!r}\n"


def egg(agent, append=None, without=()):
    """Quicker than scrapyd-deploy. `append` maps files of the package to more text for them."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path in (ROOT / "spidersvc").rglob("*.*"):
            name = path.relative_to(ROOT / "spidersvc").as_posix()
            if "__pycache__" not in name and name not in without:
                more = _marked("", agent) if name == "settings.py" else ""
                more += (append or {}).get(name, "")
                archive.writestr(f"spidersvc/{name}", path.read_bytes() + more.encode())
    return data.getvalue()


def deploy(service, version, data, user=None):
    fields = {"project": "spidersvc", "version": version}
    return (user or service.admin).post("addversion.json", data=fields, files={"egg": data})


def checkout(folder, agent):
    """A copy of the project to build in."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "spidersvc", folder / "spidersvc", ignore=ignore)
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md"):
        shutil.copy(ROOT / name, folder)
    settings = folder / "spidersvc/settings.py"
    settings.write_text(_marked(settings.read_text(), agent))
    return folder


def agents(site):
    return {visit.headers["user-agent"] for visit in site.log.visits}
