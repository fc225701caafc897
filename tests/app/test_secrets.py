"""A secret reaches the estimator, and nothing else."""

import json
import zipfile

import mlflow
import pytest
import yaml

from tests.harness import FDC, QUICK, run

REMOTE = """
    import json, os, threading
    from sklearn.naive_bayes import GaussianNB

    class Remote(GaussianNB):
        def __init__(self, authToken=None, headers=None, options=None, url=None, pad_token=None,
                     pin_password=None, fail=False):
            super().__init__()
            self.authToken, self.headers, self.options = authToken, headers, options
            self.url, self.pad_token, self.pin_password = url, pad_token, pin_password
            self.fail = fail

        def fit(self, X, y):
            import warnings
            with open(os.environ["RECEIVED"], "w") as file:
                json.dump(self.get_params(), file)
            self.session_ = {"line": f"login {self.authToken}", "copy": self.headers}
            print("connecting with", self.authToken, self.headers)
            warnings.warn(f"{self.authToken} expires soon")
            if self.fail:
                raise RuntimeError(f"refused: {self.get_params()} {self.authToken}")
            return super().fit(X, y)
"""
GIVEN = {
    "authToken": "tok'en-1,(x",
    "headers": {"Authorization": "Bearer bear-2222", "Accept": "a b"},
    "options": {"pool": [{"dbPassword": "deep-3333", "size": 3}], "clientSecret": "yaml-4444"},
    "url": "https://me:uri-5555@service.example/v1?api_key=query-6666",
    "pad_token": 0,
    "pin_password": 77778888,
    "fail": False,
}
PLANTED = ["en-1,(x", "bear-2222", "deep-3333", "yaml-4444", "uri-5555", "query-6666", "77778888"]
COMMAND = [
    *("--config-dir", "../mine", "dataset=iris", "sweep=none", "cv.folds=2", "estimator=remote"),
    "estimator.authToken=tok'en-1,(x",
    'estimator.headers={Authorization:"Bearer bear-2222",Accept:a b}',
    "estimator.options.pool=[{dbPassword:deep-3333,size:3}]",
    f"estimator.url={GIVEN['url']}",
    *("estimator.pad_token=0", "estimator.pin_password=77778888"),
]


@pytest.fixture
def received(folder, own_module, monkeypatch, tmp_path_factory):
    """What the estimator was last given. Its config, with a secret, lies outside the folder."""
    own_module("remote", REMOTE)
    outside = tmp_path_factory.mktemp("outside")
    (outside / "estimator").mkdir()
    (outside / "estimator" / "remote.yaml").write_text(
        "_target_: remote.Remote\noptions: {clientSecret: yaml-4444}"
    )
    monkeypatch.setenv("RECEIVED", str(outside / "received"))
    monkeypatch.setitem(globals(), "COMMAND", [COMMAND[0], str(outside), *COMMAND[2:]])
    return lambda: json.loads((outside / "received").read_text())


def assert_nowhere(folder, *outcomes):
    contents = {"the console": "".join(o.out + o.err for o in outcomes).encode()}
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        contents[file] = file.read_bytes()
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                contents[file] += b"".join(map(archive.read, archive.namelist()))
    found = [(str(at), s) for at, text in contents.items() for s in PLANTED if s.encode() in text]
    assert found == []


def test_planted_secrets_are_in_no_byte_that_is_written(fdc, folder, records, received):
    single = fdc(*COMMAND, "refit=true")
    assert single.code == 0, single.err
    assert received() == GIVEN
    assert "connecting with ***" in single.out
    assert "blanked: authToken, headers, options, pin_password" in single.err
    model = mlflow.sklearn.load_model(str(records.file(records.runs()[0], "model")))
    assert (model.authToken, model.pad_token, model.headers["Accept"]) == (None, 0, "a b")

    several = fdc("-m", *COMMAND, r"estimator.authToken='it\'s&swept-aaaa',swept-bbbb")
    assert (several.code, received()["authToken"]) == (0, "swept-bbbb")
    failure = fdc(*COMMAND, "estimator.fail=true")
    assert "RuntimeError: refused" in failure.error
    typo = fdc("-m", *COMMAND, "estimator.authTokn=tok'en-1,(x", "seed=0,1")
    assert typo.code == 1
    PLANTED.extend(["swept-aaaa", "swept-bbbb"])
    assert_nowhere(folder, single, several, failure, typo)


@pytest.mark.stress
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_nor_does_a_launcher_write_them(folder, received, launcher):
    command = [arg for arg in COMMAND if "authToken" not in arg] + ["estimator.authToken=en-1"]
    sweep = ["-m", "estimator.fail=false,true", f"hydra/launcher={launcher}", "refit=true"]
    outcome = run([*FDC, *command, *sweep], folder)
    assert "1 of 2 jobs failed" in outcome.err
    assert_nowhere(folder, outcome)


def test_printing_the_config_shows_none(folder, received):
    outcome = run([*FDC, *COMMAND, "--cfg", "job", "--resolve"], folder)
    assert "clientSecret: ***" in outcome.out
    assert_nowhere(folder, outcome)


def test_a_reference_is_recorded_and_reruns(fdc, finished, folder, records, received, monkeypatch):
    monkeypatch.setenv("LAB_LOGIN", "bear-2222")
    given = ["estimator._target_=remote.Remote", "estimator.authToken=${oc.env:LAB_LOGIN}"]
    header = "estimator.headers={Authorization:'Bearer ${oc.env:LAB_LOGIN}'}"
    first = finished(*QUICK, *given, header)
    config = records.file(first, "config.yaml")
    assert yaml.safe_load(config.read_text())["estimator"]["authToken"] == "${oc.env:LAB_LOGIN}"
    monkeypatch.setenv("LAB_LOGIN", "deep-3333")
    again = fdc("--config-path", config)
    assert received()["headers"] == {"Authorization": "Bearer deep-3333"}
    assert_nowhere(folder, again)


def test_a_config_without_its_secret_asks_for_it(fdc, finished, records, received):
    run = finished(*QUICK, "estimator._target_=remote.Remote", "estimator.authToken=bear-2222")
    config = records.file(run, "config.yaml")
    assert "Give it again: estimator.authToken=" in fdc("--config-path", config).error
    assert fdc("--config-path", config, "estimator.authToken=bear-2222").code == 0


def test_a_model_that_cannot_be_blanked_is_not_saved(fdc, folder, records, own_module):
    own_module(
        "keeper",
        """
        import numpy as np
        from sklearn.naive_bayes import GaussianNB

        class Keeper(GaussianNB):
            def __init__(self, api_key=None):
                super().__init__()
                self.api_key = api_key

            def fit(self, X, y):
                self.kept_ = np.frombuffer(self.api_key.encode(), np.uint8)
                return super().fit(X, y)
        """,
    )
    given = ["estimator._target_=keeper.Keeper", "estimator.api_key=bear-2222", "refit=true"]
    outcome = fdc(*QUICK, *given)
    assert "holds a secret that cannot be taken out" in outcome.error
    assert "scores.parquet" in records.artifacts(records.runs()[0])
    assert_nowhere(folder, outcome)
