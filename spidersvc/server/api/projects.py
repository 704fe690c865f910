"""The project and its deployed versions."""

import re
from pathlib import Path

from spidersvc.execution.executor import Died
from spidersvc.protocol.arguments import MODELS
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.jobs import PROJECT
from spidersvc.server.api.endpoint import CHORE_SECONDS, Call, Endpoint, Reply
from spidersvc.server.api.replies import Refusal
from spidersvc.server.eggs import Egg

VERSION = re.compile(r"[\w.+/-]{1,100}", re.ASCII)


class ProjectEndpoint(Endpoint):
    def egg(self, version: str | None) -> Egg | None:
        if not (egg := self.config.eggs.get(version)) and version:
            raise Refusal(404, f"version {version!r:.60} not found", "_version")
        return egg

    def spiders(self, egg: Egg | None) -> list[str]:
        return egg.spiders if egg else sorted(MODELS)

    def default_version(self) -> str | None:
        """Also has it loaded, so that the next job starts as quickly as any."""
        egg = self.egg(None)
        self.config.forker.warm(self.config.eggs.path(egg))
        return egg.version if egg else None


class ListProjects(Endpoint):
    who = "client"

    async def get(self, call: Call) -> Reply:
        return {"projects": self.root.scheduler.list_projects()}


class ListSpiders(ProjectEndpoint):
    who = "client"

    async def get(self, call: Call) -> Reply:
        self.check_project(call.form.optional("project"))
        return {"spiders": self.spiders(self.egg(call.form.optional("_version")))}


class ListVersions(Endpoint):
    who = "client"

    async def get(self, call: Call) -> Reply:
        self.check_project(call.form.optional("project"))
        return {"versions": self.root.eggstorage.versions()}


class AddVersion(ProjectEndpoint):
    async def post(self, call: Call) -> Reply:
        eggs, scratch = self.config.eggs, self.config.store.scratch()
        scratch.mkdir()
        try:
            upload = scratch / "upload"
            form = await self.run_task(call, None, "accept_egg", **call.large_form(), into=upload)
            self.check_project(form["project"])
            if not VERSION.fullmatch(version := form["version"]):
                raise BadInput("version: use up to 100 letters, digits and . _ - + /", "version")
            with eggs.holding(digest := form["digest"]):
                path = upload.replace(eggs.file(digest))
                egg = Egg(version, digest, await self._try_out(path, scratch))
                await eggs.publish(egg)
        finally:
            await self.config.store.remove(scratch)
        return {
            "project": PROJECT,
            "version": version,
            "spiders": len(egg.spiders),
            "default": self.default_version(),
        }

    async def _try_out(self, path: Path, folder: Path) -> list[str]:
        try:
            return await self.config.forker.call(path, "try_out", CHORE_SECONDS, folder=folder)
        except (BadInput, Died) as cause:
            self.config.forker.drop(path)
            raise BadInput(f"egg: it is broken and was not deployed: {cause}", "egg") from None


class DeleteVersion(ProjectEndpoint):
    async def post(self, call: Call) -> Reply:
        self.check_project(call.form.required("project"))
        self.egg(version := call.form.required("version"))
        await self.config.eggs.delete(version)
        return {"default": self.default_version()}


class DeleteProject(ProjectEndpoint):
    async def post(self, call: Call) -> Reply:
        self.check_project(call.form.required("project"))
        for version in self.config.eggs.versions():
            await self.config.eggs.delete(version)
        return {"default": self.default_version()}
