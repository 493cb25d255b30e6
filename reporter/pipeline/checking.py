"""Run the cross-check beside the bootstrap. Whatever happens to R, the analysis keeps its results."""

import threading
from collections.abc import Callable
from typing import Self

from reporter.crosscheck import Checker, Claim, gravest
from reporter.errors import ReporterError, RError
from reporter.options import Options
from reporter.pipeline.fitting import Study
from reporter.pipeline.regression import regression
from reporter.r_bridge.session import RMissing, Session
from reporter.result import Crosscheck, CrosscheckRun, Result

MOST_DATA_SETS = 40  # populations × imputations; with more, only each population's first imputation is checked


class Checking:
    """R starts when this is made, so that its start overlaps reading and fitting."""

    def __init__(self, options: Options) -> None:
        self.run = CrosscheckRun(reason="off")
        self._results: dict[str, Crosscheck] = {}
        self._session: Session | None = None
        self._thread: threading.Thread | None = None
        if options.check != "off":
            try:
                self._session = Session.start(options.check_timeout)
            except RMissing:
                self.run.reason = "no_r"
            except RError as error:
                self.run.reason, self.run.detail = "failed", str(error)

    def begin(self, study: Study) -> None:
        if self._session:
            self.run.reason = "failed"
            self._thread = threading.Thread(target=self._check, args=(self._session, study), daemon=True)
            self._thread.start()

    def _check(self, session: Session, study: Study) -> None:
        try:
            design, weighted = study.design, study.options.weighted
            if weighted:  # lme4's `weights` are not sampling weights, so it checks the same model without them.
                study = Study(design, study.plan, weighted=False)
            self.run.versions = session.versions()
            checker = Checker(session, design, study.plan.sequence, [member.sample.rows for member in study.members])
            count = design.imputations if design.imputations * len(study.members) <= MOST_DATA_SETS else 1
            steps = study.plan.main + 1
            for member in study.members:
                claims = [
                    Claim(
                        design.outcome_index(member.index, number),
                        fitted.estimators[:steps],
                        fitted.r2(study.levels),
                        regression([fitted.estimators[study.plan.main]]),
                    )
                    for number, fitted in enumerate(member.imputations[:count])
                ]
                result = checker.check(claims, study.levels)
                if weighted:
                    result.unweighted = result.verdict
                    result.verdict = "disagrees" if result.verdict == "disagrees" else "not_run"
                self._results[member.name] = result
            self.run.reason = "weighted" if weighted else None
        except ReporterError as error:
            self.run.detail = str(error)

    def finish(self, result: Result, meanwhile: Callable[[Result], None] | None) -> CrosscheckRun:
        """Wait for R. Ctrl-C here gives up the check and keeps the analysis."""
        populations = result.populations
        if meanwhile and self._thread and self._thread.is_alive():
            meanwhile(result)
        try:
            if self._thread:
                self._thread.join()
        except KeyboardInterrupt:
            self.run = CrosscheckRun(reason="interrupted", versions=self.run.versions)
        run = CrosscheckRun("not_run", self.run.reason, self.run.detail, self.run.versions)
        for population in populations:
            population.crosscheck = self._results.get(population.name, Crosscheck())
        run.verdict = gravest([population.crosscheck.verdict for population in populations])
        return run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._session:
            self._session.close()
