"""Adds the generated modules to the package as it is built."""

import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent))
from codegen.package import DESCRIPTION, generate


class Build(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        generate(DESCRIPTION.read_bytes(), Path(self.build_lib, "rung"), with_stubs=True)


setup(cmdclass={"build_py": Build})
