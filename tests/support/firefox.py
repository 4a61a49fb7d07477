"""Headless Firefox, driven by its Marionette protocol. Playwright drives only its own build."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from support.command import wait_until

FIREFOX = os.environ.get("NIYET_FIREFOX") or shutil.which("firefox") or shutil.which("firefox-esr")
_PREFERENCES = {
    "marionette.port": 0,  # any free one, which it writes into the profile
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "toolkit.telemetry.enabled": False,
}


class Marionette:
    def __init__(self, stream):
        self._stream = stream
        self._read()  # its greeting

    def call(self, command, **arguments):
        message = json.dumps([0, 1, command, arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None, error
        return result

    def evaluate(self, expression):
        return self.call("WebDriver:ExecuteScript", script=f"return {expression}", args=[])["value"]

    def click(self, selector):
        found = self.call("WebDriver:FindElement", using="css selector", value=selector)
        self.call("WebDriver:ElementClick", id=next(iter(found["value"].values())))

    def _read(self):
        digits = b""
        while (letter := self._stream.read(1)) not in b":":
            digits += letter
        return json.loads(self._stream.read(int(digits)))


@contextmanager
def firefox(profile):
    """Offline, with its own traffic turned off, and all that it writes kept in `profile`."""
    profile.mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    flags = ["--headless", "--offline", "--marionette", "--no-remote", "--profile", profile]
    variables = {**os.environ, "HOME": str(profile), "MOZ_CRASHREPORTER_DISABLE": "1"}
    port = profile / "MarionetteActivePort"
    with subprocess.Popen([FIREFOX, *flags], env=variables) as process:
        try:
            wait_until(lambda: process.poll() is not None or (port.exists() and port.read_text()))
            with (
                socket.create_connection(("127.0.0.1", int(port.read_text())), 90) as connection,
                connection.makefile("rwb") as stream,
            ):
                browser = Marionette(stream)
                browser.call("WebDriver:NewSession")
                yield browser
        finally:
            process.terminate()
