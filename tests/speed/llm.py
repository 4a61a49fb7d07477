"""How much of an endpoint's capacity `niyet run` uses, against a stand-in that takes 50 ms a reply.

With 32 requests at a time, the endpoint allows 640 a second. The rate is the server's own count,
from the first request to the last reply, so it includes each later fold's fit. It exits with 1
below 80%.
"""

import argparse
import sys
import tempfile
import time
from contextlib import chdir

from niyet.runs.costs import hardware
from support.chat_server import ChatServer, first_example
from support.command import niyet_process

DELAY, CONCURRENCY, TARGET = 0.05, 32, 0.8


def share_used(data, split):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), ChatServer() as server:
        server.respond = lambda request: first_example(request, delay=DELAY)
        model, start = server.model(concurrency=CONCURRENCY), time.monotonic()
        command = ["run", "--data", data, "--split", split, "--model", model]
        done = niyet_process(*command, NIYET_CACHE_DIR=scratch)
        whole = time.monotonic() - start
    if done.returncode:
        sys.exit(done.stderr)
    count, seconds = len(server.requests), server.requests[-1].at + DELAY - server.requests[0].at
    share = count / seconds / (CONCURRENCY / DELAY)
    print(
        f"{data} ({split}): {count:,} requests in {seconds:.1f} s, {count / seconds:.0f} a second, "
        f"{share:.0%} of what is allowed; the whole command took {whole:.1f} s"
    )
    return share


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["bnkd-synth"])
    parser.add_argument("--split", default="cv")
    arguments = parser.parse_args()
    print(hardware("cpu"))
    sys.exit(min(share_used(data, arguments.split) for data in arguments.data) < TARGET)
