"""The `report` command."""

import sys
from typing import Any

from reporter.analysis import Analysis
from reporter.api import load, run_analysis
from reporter.cli import NOT_CONFIRMED
from reporter.cli.jobs import Job, make_jobs
from reporter.errors import OptionError
from reporter.options import Options, validated


def report(inputs: list[str], **flags: Any) -> int:
    status, jobs = 0, make_jobs(inputs, flags)
    for number, job in enumerate(jobs):
        analysis = _analyse(job)
        print("\n" * bool(number) + str(analysis), flush=True)
        for problem in analysis.write(job.outputs, job.inputs):
            print(f"mlm-reporter: {problem}", file=sys.stderr)
        written = [*job.outputs.files, *filter(None, (job.outputs.tables, job.outputs.figures))]
        print(
            "\n" + ("\n".join(f"Wrote {path}" for path in written) or "No file was written; -o report.pdf writes one.")
        )
        unchecked = analysis.verdict == "not_run" and analysis.result["crosscheck"]["reason"] != "weighted"
        if analysis.verdict == "disagrees" or (unchecked and job.settings.get("check") == "require"):
            status = NOT_CONFIRMED
    return status


def _analyse(job: Job) -> Analysis:
    paths = list(job.data.values())
    if len(paths) == 1 and paths[0].suffix.lower() == ".json":
        return load(paths[0], job.templates, **job.settings)
    options = validated(job.settings, Options)
    if len(paths) > 1 and options.formula:
        raise OptionError(f"A formula takes one data file, and {len(paths)} were given. Stack them and use --by.")
    data = job.data if len(paths) > 1 else paths[0] if paths else None
    return run_analysis(data, options, job.templates, job.outputs)
