"""Makes the parser crash, hang or raise on the pages that ask for it."""

import os
import signal

from trotline.agents.reader import verdict


def install():
    read_html = verdict.read_html

    def faulty(html, url, *rest):
        if url.endswith("/crash"):
            os.kill(os.getpid(), signal.SIGSEGV)
        if url.endswith("/hang"):
            signal.setitimer(signal.ITIMER_PROF, signal.getitimer(signal.ITIMER_PROF)[0] / 50)  # sooner
            while True:
                pass
        if url.endswith("/raise"):
            raise ValueError("planted")
        return read_html(html, url, *rest)

    verdict.read_html = faulty
