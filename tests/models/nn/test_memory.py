import platform

import psutil
import pytest

from niyet.models.nn.memory import reusing_memory


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_freed_memory_is_kept_within_and_given_back_after():
    size, process = 2**27, psutil.Process()
    with reusing_memory():
        assert len(b"x" * size) == size
        within = process.memory_info().rss
    assert within - process.memory_info().rss > 0.9 * size
