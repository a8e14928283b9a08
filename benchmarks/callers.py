"""One job, timed through each interface. The library and the server are running; a command starts anew."""

import shutil
from contextlib import ExitStack

import foldsift
from benchmarks.harness import in_process, timed
from foldsift.kinds.catalog import KINDS
from tests.stack.servers import FOLDSIFT, Embedded


def command(kind, inputs, out, **params):
    """Seconds and peak GB. The first input is the argument."""
    first, *others = (inputs | params).items()
    flags = [word for name, value in others for word in (f"--{name}", str(value))]
    return in_process(*FOLDSIFT, *KINDS[kind].command.split(), first[1], *flags, "-o", out, "--force", "-q")


class Callers(ExitStack):
    def __init__(self, folder):
        super().__init__()
        site = self.enter_context(Embedded(folder / "server"))
        self.client = self.enter_context(foldsift.Client(site.url, site.token))
        self.folder, self.command_seconds, self.command_peak = folder / "results", None, None

    def seconds(self, kind, inputs, params, library):
        """Those of the library, the command line, and REST with its upload and download."""
        inside = timed(library)[0] if library else None
        self.command_seconds, self.command_peak = command(kind, inputs, self.folder / "local", **params)
        remote = timed(lambda: self.client.run(kind, params, inputs, self.folder / "remote"))[0]
        shutil.rmtree(self.folder)
        return [_shown(seconds) for seconds in (inside, self.command_seconds, remote)]


def _shown(seconds):
    return "none" if seconds is None else f"{seconds:.{2 if seconds < 1 else 1 if seconds < 20 else 0}f}"
