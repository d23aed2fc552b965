import subprocess

from tests.support.namespace import PUT_OFF, isolated


def test_those_that_need_a_network_namespace_pass_in_one(pytestconfig):
    tests = pytestconfig.stash[PUT_OFF]
    options = ["--engines", pytestconfig.getoption("engines"), "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(
        isolated("pytest", *tests, *options),
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"\n{len(tests)} passed" in done.stdout
