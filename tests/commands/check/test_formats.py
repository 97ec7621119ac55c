"""A schema's `format`."""

import json

from promptreg.checks.json_schema import CHECKER
from tests.support.project import case

# Those before the bar have the format.
TEXTS = {
    "date": "2024-02-29 | next~Tuesday 2023-02-29 20240229",
    "time": "23:59:60Z 09:30:00.5+05:30 | 09:30:00 24:00:00Z noon",
    "date-time": "2024-02-29T09:30:00Z 2024-02-29t09:30:00-01:00 | 2024-02-29 2024-02-30T09:30:00Z",
    "duration": "P3D PT1H30M P1Y2M3DT4H5M6.5S P2W | P PT P1DT P1H 3~days",
    "email": "a.b+c@example.com jörg@example.com | a@ @ write~to~a@example.com a..b@example.com",
    "hostname": "example.com localhost a-b.example. | -a.example a_b.example a..b http://a",
    "ipv4": "192.0.2.1 | 192.0.2 192.0.2.256",
    "ipv6": "2001:db8::1 | 2001:db8 192.0.2.1",
    "uri": "https://example.com/a?b=%20#c mailto:a@example.com file:///a http://[::1]/ "
    "| https:// https: http:///a https://?q http://a@ mailto: example.com https://a~b %zz:",
    "uri-reference": "/a/b #c | a~b https://",
    "uuid": "123e4567-e89b-12d3-a456-426614174000 | 123e4567 unknown",
}


def test_each_format_is_enforced(project, server):
    assert TEXTS.keys() == CHECKER.checkers.keys()
    cases, wanted = [], {}
    for name, texts in TEXTS.items():
        good, bad = ([t.replace("~", " ") for t in side.split()] for side in texts.split("|"))
        for value in (*good, 5, None, *bad, good[0] + "\n"):
            case_id, checks = f"{name}-{len(cases)}", [{"schema": {"format": name}}]
            cases.append(case(case_id, input=json.dumps(value), checks=checks, severity="low"))
            wanted[case_id] = "pass" if value in (*good, 5, None) else "fail"
    server.answer = lambda call: call.user
    assert project.set_up(server, cases).check().by_id("outcome") == wanted


def test_a_format_in_schema_json_blocks(project, server):
    server.answer = '{"due": "next Tuesday"}'
    schema = {"type": "object", "properties": {"due": {"type": "string", "format": "date"}}}
    project.set_up(server, [case("due", severity="low")]).write("prompt/v1/schema.json", schema)
    report = project.check()
    assert report.code == 1
    assert "at $.due: 'next Tuesday' is not a 'date'" in report.case("due")["reasons"][0]
