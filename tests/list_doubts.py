"""A pytest plugin that writes the `unclear` marks of each collected case to the file that $DOUBTS names."""

import os
import pickle
from pathlib import Path

from fixtures.doubts import doubts_of


def pytest_collection_finish(session):
    starts = {item: item.nodeid.rpartition("opencl@")[0] for item in session.items}
    marks = {start: [d for d in doubts_of(item) if d.covers(start)] for item, start in starts.items()}
    Path(os.environ["DOUBTS"]).write_bytes(pickle.dumps(marks))
