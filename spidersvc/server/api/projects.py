"""The project and its deployed versions."""

import re
from dataclasses import dataclass
from pathlib import Path

from spidersvc.execution.executor import Died
from spidersvc.execution.forker import Forker
from spidersvc.protocol.arguments import MODELS
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.jobs import PROJECT
from spidersvc.server.api.endpoint import TASK_SECONDS, Call, Intake, Reply, check_project
from spidersvc.server.api.replies import Refusal
from spidersvc.server.eggs import Egg, EggStorage
from spidersvc.server.store import Store

VERSION = re.compile(r"[\w.+/-]{1,100}", re.ASCII)


@dataclass
class ProjectApi:
    eggs: EggStorage
    forker: Forker
    store: Store
    intake: Intake

    def egg(self, version: str | None) -> Egg | None:
        if not (egg := self.eggs.get(version)) and version:
            raise Refusal(404, f"version {version!r:.60} not found", "_version")
        return egg

    def spiders(self, egg: Egg | None) -> list[str]:
        return egg.spiders if egg else sorted(MODELS)

    def default_version(self) -> str | None:
        """The version that new jobs run. Also preloads it, so that the next job starts quickly."""
        egg = self.egg(None)
        self.forker.warm(self.eggs.path(egg))
        return egg.version if egg else None

    async def list_projects(self, call: Call) -> Reply:
        return {"projects": [PROJECT]}

    async def list_spiders(self, call: Call) -> Reply:
        check_project(call.form.optional("project"))
        return {"spiders": self.spiders(self.egg(call.form.optional("_version")))}

    async def list_versions(self, call: Call) -> Reply:
        check_project(call.form.optional("project"))
        return {"versions": self.eggs.versions()}

    async def add_version(self, call: Call) -> Reply:
        eggs, scratch = self.eggs, self.store.scratch()
        scratch.mkdir()
        try:
            upload = scratch / "upload"
            form = await self.intake.run(call, None, "accept_egg", **call.large_form(), into=upload)
            check_project(form["project"])
            if not VERSION.fullmatch(version := form["version"]):
                raise BadInput("version: use up to 100 letters, digits and . _ - + /", "version")
            with eggs.holding(digest := form["digest"]):
                path = upload.replace(eggs.file(digest))
                egg = Egg(version, digest, await self._try_out(path, scratch))
                await eggs.publish(egg)
        finally:
            await self.store.remove(scratch)
        return {
            "project": PROJECT,
            "version": version,
            "spiders": len(egg.spiders),
            "default": self.default_version(),
        }

    async def _try_out(self, path: Path, folder: Path) -> list[str]:
        try:
            return await self.forker.call(path, "try_out", TASK_SECONDS, folder=folder)
        except (BadInput, Died) as cause:
            self.forker.drop(path)
            raise BadInput(f"egg: it is broken and was not deployed: {cause}", "egg") from None

    async def delete_version(self, call: Call) -> Reply:
        check_project(call.form.required("project"))
        self.egg(version := call.form.required("version"))
        await self.eggs.delete(version)
        return {"default": self.default_version()}

    async def delete_project(self, call: Call) -> Reply:
        check_project(call.form.required("project"))
        for version in self.eggs.versions():
            await self.eggs.delete(version)
        return {"default": self.default_version()}
