"""Where R is: in the folder that `install-r` fills, or beside this Python."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

COMPLETE = "install-complete"  # written last, so that a half-made folder is never used
HOW_TO_GET_R = 'Run "mlm-reporter install-r", or with your own R and lme4 install the package\'s [r] extra.'
SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",  # R works beside the bootstrap
    "OMP_NUM_THREADS": "1",
    "PYTHONUTF8": "1",
    "LANGUAGE": "en",
    "R_ENABLE_JIT": "0",  # our few R functions run too seldom to repay compiling
    "R_NSIZE": "5M",  # with a small heap, loading lme4 is mostly garbage collection
    "R_VSIZE": "256M",
}


class Interpreter(NamedTuple):
    """A Python that has rpy2, and the environment in which it finds its R."""

    command: list[str]
    variables: dict[str, str]


def r_folder() -> Path:
    return Path(os.environ.get("MLM_REPORTER_R") or user_data_path("mlm-reporter", appauthor=False) / "r")


def find_interpreter() -> Interpreter | None:
    folder = r_folder()
    variables = os.environ | SETTINGS
    if (folder / COMPLETE).exists():
        windows = os.name == "nt"
        paths = [folder, folder / "Library" / "bin", folder / "Scripts"] if windows else [folder / "bin"]
        variables = {key: value for key, value in variables.items() if key in SETTINGS or not key.startswith("R_")}
        variables |= {
            "R_HOME": str(folder / "lib" / "R"),
            "R_LIBS_USER": str(folder / "lib" / "R" / "library"),  # the user's packages were built for another R
            "PATH": os.pathsep.join([*map(str, paths), variables.get("PATH", "")]),
        }
        return Interpreter([str(paths[0] / "python"), "-I"], variables)
    return Interpreter([sys.executable, "-P"], variables) if find_spec("rpy2") else None
