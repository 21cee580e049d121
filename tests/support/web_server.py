"""A user's web server: Werkzeug's, which answers Range requests."""

import threading
from contextlib import contextmanager

from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.utils import send_from_directory
from werkzeug.wrappers import Request, Response


class _Quiet(WSGIRequestHandler):
    def log(self, *args):
        """Stay quiet."""


@contextmanager
def serving(application, address="127.0.0.1", port=0):
    """Give its URL."""
    server = make_server(address, port, application, threaded=True, request_handler=_Quiet)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"http://{address}:{server.port}"
    finally:
        server.shutdown()


@contextmanager
def serving_directory(directory, login=None):
    """Give its URL. `login` is user:password."""

    @Request.application
    def application(request):
        given = request.authorization
        if login and (given is None or f"{given.username}:{given.password}" != login):
            return Response(status=401, headers={"WWW-Authenticate": 'Basic realm="files"'})
        return send_from_directory(directory, request.path.lstrip("/"), request.environ)

    with serving(application) as url:
        yield url
