"""Remote runs: the real engines against a service on loopback. The engines wait a second or two for each."""

import json

import pytest
from cli_support import instances
from fake_remote_runs import fake_cloud


@pytest.fixture
def cloud(either_box, tmp_path):
    with fake_cloud(tmp_path / "service", either_box.engine) as service:
        either_box.env["SSL_CERT_FILE"] = str(service.certificate)
        yield service


def backend(cloud):
    workspace = 'organization="demo", token="dummy", workspaces=NamedCloudWorkspace("prod")'
    return f'main = stack("main"); CloudBackend(main, hostname="{cloud.host}", {workspace})'


@pytest.mark.newest_engines
def test_a_remote_run_deploys_and_shows_its_errors(either_box, cloud):
    box, thing = either_box, 'DataResource(main, "thing", input=TerraformVariable(main, "v").value)'
    box.write(backend(cloud), thing, 'TerraformOutput(main, "o", value="plain")')
    shown = box.deploy("--var", "v=given")
    assert f"https://{cloud.host}/app/demo/prod/runs/run-1" in shown
    assert "main/thing (terraform_data.thing): created" in shown
    assert 'o = "plain"' in shown.partition("outputs:")[2]
    state = json.loads(cloud.state.read_text())
    assert instances(state)["thing"]["attributes"]["input"]["value"] == "given"
    assert "unchanged" in box.deploy("--var", "v=given")

    box.write(
        backend(cloud),
        thing,
        'DataResource(main, "bad", provisioners=[dict(type="local-exec", command="exit 3")])',
    )
    assert "Error: main.py:4: main/bad: " in (shown := box.deploy("--var", "v=given", code=1))
    assert "exit status 3" in shown
    assert "2 deleted" in box.run("destroy", "--auto-approve", "--var", "v=given")


@pytest.mark.newest_engines
def test_a_workspace_that_allows_no_saved_plan_names_the_way_on(either_box, cloud):
    box = either_box.write(backend(cloud), 'DataResource(main, "thing")')
    cloud.refusal = "saved plans are not allowed"
    assert "execution mode to local" in (shown := box.deploy(code=1))
    assert cloud.refusal in shown
    cloud.refusal, cloud.workspace = "", {"vcs-repo": {"identifier": "demo/infrastructure"}}
    assert "Disconnect it from the repository" in box.deploy(code=1)
    cloud.workspace, cloud.shows_plans = {}, False
    assert "Use a token with admin rights" in box.deploy(code=1)
    assert not cloud.state.exists()
