"""Run with clients/python on PYTHONPATH, as scripts/python-api and the CMake build do."""

import argparse
import sys
from pathlib import Path

from codegen.package import DESCRIPTION, describe, generate

parser = argparse.ArgumentParser(
    description=f"Brings {DESCRIPTION.name} up to date with the protos."
)
parser.add_argument("--check", action="store_true", help="only fail if it is out of date")
parser.add_argument("--into", type=Path, help="instead, generate the package's modules here")
options = parser.parse_args()

current = describe(Path(__file__).resolve().parents[3] / "proto")
if options.into:
    generate(current, options.into, with_stubs=False)
elif not options.check:
    DESCRIPTION.write_bytes(current)
elif DESCRIPTION.read_bytes() != current:
    sys.exit(f"{DESCRIPTION} is out of date. Run scripts/python-api, and commit the result.")
