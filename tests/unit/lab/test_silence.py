"""A light node that is off."""

import socket

import pytest

from lab.light.silence import Silence


def test_a_silenced_address_neither_accepts_nor_refuses_until_it_is_let_speak(tmp_path):
    silence = Silence(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        silence.sockets["gpu001"] = listening
        (tmp_path / "gpu001").touch()
        silence.update()
        with pytest.raises(TimeoutError):
            socket.create_connection(listening.getsockname(), timeout=0.2)

        (tmp_path / "gpu001").unlink()
        silence.update()
        with socket.create_connection(listening.getsockname(), timeout=10) as connection:
            assert connection.getpeername() == listening.getsockname()
