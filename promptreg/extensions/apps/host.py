"""What a run's applications share: the proxy, the code on the disk, and each one's workers."""

import os
from contextlib import ExitStack, closing

from promptreg.extensions.apps import environment
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.export.export import Export
from promptreg.extensions.apps.network.proxy import Proxy
from promptreg.extensions.apps.network.web import Web
from promptreg.extensions.apps.paths import Paths
from promptreg.extensions.apps.pool import Pool
from promptreg.extensions.apps.serving import ServerWorker
from promptreg.extensions.apps.workers import CommandWorker, FunctionWorker, Worker, WorkerSite
from promptreg.processes import allow_open_files
from promptreg.replies.live.scheduler import Scheduler


class Host:
    def __init__(self, scheduler: Scheduler) -> None:
        allow_open_files()
        self._scheduler = scheduler
        self._proxy = Proxy()
        self._opened = ExitStack()
        self._opened.callback(self._proxy.close)
        self.web = Web(scheduler, self._opened)

    def pool_for(self, app: App) -> tuple[Pool, Export, bool]:
        """Makes the application's workers, and their first export. Raises NoReply.

        It also says whether a Python that its command starts would import the work tree by itself.
        """
        declaration = app.declaration
        checkout, access = app.snapshot.repository.root, self._scheduler.access
        shared = self._export(app)
        unused = [shared]
        path = environment.environment_for(app, checkout, shared.root, access)["PATH"]
        python = environment.python_for(app, checkout, path)
        must_redirect = bool(declaration.command) and environment.installs_checkout(
            python, checkout
        )

        def make_worker(is_alone: bool) -> Worker:
            export = shared
            if is_alone:
                export = unused.pop() if unused else self._export(app)
            door = self._proxy.doors.add(declaration.live)
            variables = environment.environment_for(app, checkout, export.root, access)
            variables |= environment.addresses(self._proxy, door, app, access)
            paths = Paths(checkout, export.root)
            site = WorkerSite(export, export.root / app.folder, paths, variables, is_alone, door)
            worker: Worker
            if declaration.call:
                worker = FunctionWorker(python, declaration.call, site)
            elif declaration.serve:
                worker = ServerWorker(declaration, site)
            else:
                worker = CommandWorker(declaration.run, declaration.output, site)
            self._opened.callback(worker.close)
            return worker

        most, writes = self._scheduler.options.most_processes, bool(declaration.output)
        most = min(most, shared.most_copies) if writes else most
        # A function's import is paid once for each worker, and a command's for each case.
        computing = 1 if declaration.call else min(most, os.cpu_count() or 1)
        return Pool(make_worker, computing, most, is_apart=writes), shared, must_redirect

    def _export(self, app: App) -> Export:
        return self._opened.enter_context(closing(Export(app)))

    def close(self) -> None:
        self._opened.close()
