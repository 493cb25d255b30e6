"""Turn the command's inputs and flags into jobs, by way of an analysis TOML file where there is one."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from reporter.analysis import Outputs
from reporter.errors import OptionError, suggestion
from reporter.files.writing import check_targets
from reporter.options import Names, Options, listed, validated

LARGEST_TOML = 5_000_000  # bytes


class Places(msgspec.Struct, forbid_unknown_fields=True):
    """The settings that name files."""

    data: Names | dict[str, str] = []
    output: Names = []
    tables: str | None = None
    figures: str | None = None
    figure_format: Literal["svg", "pdf", "png"] = "pdf"
    templates: str | None = None


class Job(NamedTuple):
    data: dict[str, Path]  # by population, where there are several fitted models
    settings: dict[str, Any]
    outputs: Outputs
    templates: Path | None
    inputs: list[Path]


def make_jobs(inputs: list[str], flags: dict[str, Any]) -> list[Job]:
    """Flags override the file. Its paths are relative to it, and those of flags to the working folder."""
    if "labels" in flags:
        flags["labels"] = dict(flags["labels"])
    if sizes := dict(flags.get("n", [])):
        flags["n"] = sizes[""] if list(sizes) == [""] else sizes
    source = Path(inputs[0])
    if len(inputs) > 1 or source.suffix.lower() != ".toml":
        jobs = [_job({}, flags | {"data": inputs}, Path(), [])]
    else:
        analyses = _read(source)
        if len(analyses) > 1 and flags.keys() & {"output", "tables", "figures"}:
            raise OptionError(
                f"{source} holds {len(analyses)} analyses. Give each its own output there, in place of -o."
            )
        jobs = [_job(each, flags, source.parent, [source]) for each in analyses]
    every_input = [path for job in jobs for path in job.inputs]
    targets = [path.resolve() for job in jobs for path in dict.fromkeys(job.outputs.files)]
    for kind in ("tables", "figures"):
        targets += [getattr(job.outputs, kind).resolve() / f"*{kind}" for job in jobs if getattr(job.outputs, kind)]
    for path in targets:
        if targets.count(path) > 1:
            raise OptionError(f"Two analyses would both write {path}. Give each its own output.")
    check_targets([path for job in jobs for path in job.outputs.files], every_input)
    return [job._replace(inputs=every_input) for job in jobs]


def _read(path: Path) -> list[dict[str, Any]]:
    """Each [[analysis]] inherits the settings above it."""
    try:
        if path.stat().st_size > LARGEST_TOML:
            raise OptionError(f"{path} is larger than {LARGEST_TOML:,} bytes, the limit for an analysis file.")
        shared = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        analyses = msgspec.convert(shared.pop("analysis", [{}]), list[dict])
    except OSError as error:
        raise OptionError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise OptionError(f"{path} is not UTF-8 text, which TOML requires. Save it as UTF-8.") from None
    except msgspec.ValidationError:
        raise OptionError(f"In {path}, start each analysis with [[analysis]], in double brackets.") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise OptionError(f"{path} is not valid TOML: {error}.") from None
    known = [*Options.__struct_fields__, *Places.__struct_fields__]
    for key in (key for each in (shared, *analyses) for key in each if key not in known):
        raise OptionError(f'"{key}" in {path} is not a setting.{suggestion(key, known)}')
    return [_merged(shared, each) for each in analyses or [{}]]


def _merged(general: dict[str, Any], specific: dict[str, Any]) -> dict[str, Any]:
    merged = general | specific
    if all(isinstance(each.get("labels"), dict) for each in (general, specific)):
        merged["labels"] = general["labels"] | specific["labels"]
    return merged


def _job(written: dict[str, Any], flags: dict[str, Any], folder: Path, inputs: list[Path]) -> Job:
    settings = _merged(written, flags)
    places = validated({key: settings.pop(key) for key in Places.__struct_fields__ if key in settings}, Places)

    def path(key: str, name: str) -> Path:
        return (Path() if key in flags else folder) / Path(name).expanduser()

    named = places.data if isinstance(places.data, dict) else {Path(name).stem: name for name in listed(places.data)}
    if len(named) < len(places.data) and isinstance(places.data, list):
        raise OptionError("Each fitted model's file name becomes a population's name, so the names must differ.")
    data = {name: path("data", each) for name, each in named.items()}
    tables, figures, templates = (
        path(key, name) if (name := getattr(places, key)) else None for key in ("tables", "figures", "templates")
    )
    outputs = Outputs([path("output", name) for name in listed(places.output)], tables, figures, places.figure_format)
    outputs.check()
    validated(settings, Options)
    return Job(data, settings, outputs, templates, [*inputs, *data.values()])
