"""Write files whole or not at all, and never over an input."""

import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from reporter.errors import OutputError


def check_targets(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources = [source for source in inputs if source.exists()]
    for target in targets:
        try:
            if target.is_dir():
                raise OutputError(f"{target} is a folder. Name a file, such as {target / 'report.pdf'}.")
            if target.exists() and any(target.samefile(source) for source in sources):
                raise OutputError(
                    f"{target} is an input of this analysis and will not be overwritten. Choose another name."
                )
        except OSError as error:
            raise OutputError(f"{target} cannot be written: {error.strerror}.") from None


def write_all(contents: Mapping[Path, bytes], inputs: Iterable[Path]) -> None:
    """Every file is complete on disk before the first replaces an earlier one."""
    check_targets(contents, inputs)
    staged: dict[Path, Path] = {}
    target = Path()
    try:
        for target, content in contents.items():
            real = target.resolve()
            real.parent.mkdir(parents=True, exist_ok=True)
            temporary = real.with_name(f".mlm-reporter-{secrets.token_hex(6)}")
            with temporary.open("xb") as file:
                staged[temporary] = real
                if real.exists():
                    temporary.chmod(real.stat().st_mode)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for temporary, target in staged.items():
            temporary.replace(target)
    except OSError as error:
        raise OutputError(
            f"{target} cannot be written: {error.strerror}. Any earlier file of that name is intact."
        ) from None
    finally:
        for temporary in staged:
            temporary.unlink(missing_ok=True)
