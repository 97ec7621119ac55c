"""The variable that holds a host's key."""

import itertools

from promptreg.replies.live.access import host_variable


def test_no_two_hosts_share_a_variable():
    assert host_variable("https://My-Host.example:8/v1") == "PROMPTREG_KEY_MY__HOST_EXAMPLE"
    hosts = [
        "".join(each) for size in range(1, 7) for each in itertools.product("a.-_", repeat=size)
    ]
    names = [name for host in hosts if (name := host_variable(f"http://{host}/v1"))]
    assert len(names) == len(set(names)) > 20
