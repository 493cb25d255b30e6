"""Run the cross-check beside the bootstrap. Whatever happens to R, the analysis keeps its results."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from reporter.errors import ReporterError, RError
from reporter.options import Options
from reporter.r_bridge.session import RMissing, Session
from reporter.result import SEVERITY, Crosscheck, CrosscheckRun, Result

if TYPE_CHECKING:  # this module loads before NumPy and SciPy, so that R starts first
    from reporter.pipeline.fitting import Study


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

    def begin(self, study: "Study") -> None:
        if self._session:
            self.run.reason = "failed"
            self._thread = threading.Thread(target=self._check, args=(self._session, study), daemon=True)
            self._thread.start()

    def _check(self, session: Session, study: "Study") -> None:
        from reporter.pipeline.claims import check_study

        try:
            self.run.versions = session.versions()
            for name, result in check_study(session, study):
                self._results[name] = result
            self.run.reason = "weighted" if study.options.weighted else None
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
        run.verdict = max((population.crosscheck.verdict for population in populations), key=SEVERITY.index)
        return run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._session:
            self._session.close()
