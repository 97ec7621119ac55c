"""What a run's applications share: the proxy, the code on the disk, and each one's workers."""

import os
from contextlib import ExitStack
from pathlib import Path

from promptreg.apps import environment
from promptreg.apps.pool import Pool
from promptreg.apps.proxy import Listener, Proxy
from promptreg.apps.workers import CommandWorker, FunctionWorker, Worker
from promptreg.prompts.app import App
from promptreg.replies.inbox import Inbox
from promptreg.replies.scheduler import Scheduler
from promptreg.snapshot.export import on_disk
from promptreg.snapshot.snapshot import Snapshot


class Host:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self.inbox = scheduler.inbox = Inbox()
        self._proxy = Proxy()
        self._roots: dict[Snapshot, Path] = {}
        # The applications, with their snapshots, whose Python leads from an export to the checkout.
        self._redirected: set[tuple[object, str]] = set()
        self._opened = ExitStack()
        self._opened.callback(self._proxy.close)

    def pool_for(self, app: App) -> Pool:
        """Raises NoReply if the application's Python is not there."""
        snapshot, declaration = app.source, app.declaration
        assert isinstance(snapshot, Snapshot)
        if snapshot not in self._roots:
            self._roots[snapshot] = self._opened.enter_context(on_disk(snapshot))
        checkout, root = snapshot.repository.root, self._roots[snapshot]
        variables = environment.environment_for(app, checkout, root, self._scheduler.access.secrets)
        python = environment.python_for(app, checkout, variables["PATH"])
        if declaration.run and root != checkout and environment.installs_checkout(python, checkout):
            self._redirected.add((snapshot, app.prompt))

        def make_worker(listener: Listener) -> Worker:
            own = variables | environment.addresses(self._proxy.address_for(listener))
            worker = (
                FunctionWorker(python, declaration.call, root / app.folder, own)
                if declaration.call
                else CommandWorker(declaration.run, root / app.folder, own)
            )
            self._opened.callback(worker.close)
            return worker

        most = self._scheduler.options.concurrency
        # A function's import is paid once for each worker, and a command's for each case.
        return Pool(make_worker, 1 if declaration.call else min(most, os.cpu_count() or 1), most)

    def must_redirect(self, app: App) -> bool:
        """Whether a Python that its command starts would import the work tree, if left alone."""
        return (app.source, app.prompt) in self._redirected

    def is_exported(self, app: App) -> bool:
        return isinstance(app.source, Snapshot) and (
            self._roots[app.source] != app.source.repository.root
        )

    def close(self) -> None:
        self._opened.close()
