"""What the other live tests take for granted."""

from http.server import BaseHTTPRequestHandler

from harness import request, serving


class Hello(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello")


def test_python_and_programs_meet_in_the_labs_network(control_plane):
    with control_plane.network(), serving(Hello) as url:
        assert request(url).text == "hello"
        assert control_plane.control("exec", "curl", "-s", url) == "hello"


def test_the_lab_has_no_route_to_the_outside(control_plane):
    assert control_plane.run("ip", "route", "show", "default") == ""
