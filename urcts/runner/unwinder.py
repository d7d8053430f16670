"""Prints the stacks of another process as JSON. It runs as a script, since it may itself hang or crash."""

import json
import sys

from pystack.engine import NativeReportingMode, get_process_threads

if __name__ == "__main__":
    threads = [
        {
            "id": thread.tid,
            "native": [
                [frame.address, frame.library, frame.symbol, frame.path, frame.linenumber]
                for frame in reversed(thread.native_frames)
            ],
            "python": [[frame.code.filename, frame.code.location.lineno] for frame in thread.frames][::-1],
        }
        for thread in get_process_threads(int(sys.argv[1]), native_mode=NativeReportingMode.ALL)
    ]
    print(json.dumps(threads))
