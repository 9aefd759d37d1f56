"""One process of a test that has several. They meet through files."""

import contextlib
import itertools
import time
from datetime import timedelta
from pathlib import Path

import collrun


class Rank:
    def __init__(self, rank, size, folder):
        self.rank, self.size, self.folder = int(rank), int(size), Path(folder)
        self._rounds = itertools.count()

    def all_gather(self, mine):
        number = next(self._rounds)
        paths = [self.folder / f"{number}.{rank}" for rank in range(self.size)]
        unfinished = self.folder / f"unfinished{self.rank}"
        unfinished.write_bytes(mine)
        unfinished.rename(paths[self.rank])
        deadline = time.monotonic() + 120
        while not all(path.exists() for path in paths):
            assert time.monotonic() < deadline, "a rank never came"
            time.sleep(0.002)
        return [path.read_bytes() for path in paths]

    def communicator(self, **settings):
        return collrun.Communicator(
            self.all_gather, rank=self.rank, size=self.size, **{"device": "cpu", "timeout": 120, **settings}
        )

    def join_gloo(self):
        import torch.distributed as distributed

        distributed.init_process_group(
            "gloo", f"file://{self.folder}/store", timedelta(seconds=120), self.size, self.rank
        )
        return distributed


@contextlib.contextmanager
def raises(kind, phrase):
    try:
        yield
    except kind as error:
        assert phrase in str(error), error
    else:
        raise AssertionError(f"nothing was raised, where {phrase!r} was expected")
