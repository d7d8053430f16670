"""A pytest plugin that writes the `unclear` marks of each collected case to the file that $DOUBTS names."""

import os
import pickle
from pathlib import Path

from fixtures.doubts import doubts_of


def pytest_collection_finish(session):
    marks = {item.nodeid.rpartition("opencl@")[0]: doubts_of(item) for item in session.items}
    Path(os.environ["DOUBTS"]).write_bytes(pickle.dumps(marks))
