"""From MIMIC and eICU to an externally validated prediction model and its report.

Each command is a function of the same name here. They load on first use, so that importing the
package, and `--help`, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cohortwise.common.errors import CohortwiseError, CohortwiseWarning

if TYPE_CHECKING:
    from cohortwise.commands.associate import associate
    from cohortwise.commands.check import check
    from cohortwise.commands.counts import counts
    from cohortwise.commands.demo import demo
    from cohortwise.commands.evaluate import evaluate
    from cohortwise.commands.extract import extract
    from cohortwise.commands.find import find
    from cohortwise.commands.init import init
    from cohortwise.commands.predict import predict
    from cohortwise.commands.recalibrate import recalibrate
    from cohortwise.commands.run import run
    from cohortwise.commands.serve import serve
    from cohortwise.commands.sql import sql
    from cohortwise.commands.synth import synth
    from cohortwise.commands.validate import validate

__all__ = [
    "CohortwiseError",
    "CohortwiseWarning",
    "associate",
    "check",
    "counts",
    "demo",
    "evaluate",
    "extract",
    "find",
    "init",
    "predict",
    "recalibrate",
    "run",
    "serve",
    "sql",
    "synth",
    "validate",
]

# The folder of definitions shares its name with the `sql` command. Python binds a subpackage to its
# parent only when first importing it, so importing it now leaves the name free for the function.
import_module("cohortwise.sql")
del globals()["sql"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'cohortwise' has no attribute {name!r}")
    return getattr(import_module(f"cohortwise.commands.{name}"), name)


def __dir__() -> list[str]:
    return __all__
