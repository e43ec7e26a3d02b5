from terraloom.engine.remote_log import RemoteLog

LINK = "\x1b[33mhttps://host.test/app/demo/prod/runs/run-1\x1b[0m"


def test_steps_become_events():
    log = RemoteLog()
    lines = [
        "a.early: Creating...",
        LINK,
        '\x1b[1mmodule.m.a.b["x: y"]: Modifying... [id=5s]',
        "a.b: Still destroying... [id=x, 1m10s elapsed]",
        "a.b: Creation complete after 2m3s [id=9s]",
        "a.b: Refreshing state... [id=x]",
    ]
    _, *events = filter(None, map(log.read, lines))
    assert [
        (each["type"], each["hook"]["resource"]["addr"], *list(each["hook"].values())[1:]) for each in events
    ] == [
        ("apply_start", 'module.m.a.b["x: y"]', "update", 0),
        ("apply_progress", "a.b", "delete", 70),
        ("apply_complete", "a.b", "create", 123),
    ]


def test_a_failure_without_an_error_shows_the_end_of_the_log_but_a_local_runs_text_never_does():
    remote, local = RemoteLog(), RemoteLog()
    for line in (LINK, "Organization Policy Check:", "no-public-buckets: false"):
        remote.read(line)
    local.read('"password": "from a state that could not be saved"')
    assert remote.complaints.endswith("Check:\nno-public-buckets: false")
    assert local.complaints == ""
