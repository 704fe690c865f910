"""Only for scrapyd-deploy, which builds its egg through this file. See pyproject.toml."""

from setuptools import setup

setup()
