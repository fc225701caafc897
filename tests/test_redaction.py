import pytest

from fdc_tracking.redaction import redact, redact_config


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at http://me:hunter2@host:5000/x now", "at http://me:***@host:5000/x now"),
        ("postgresql://me:p@ss/word@host/db", "postgresql://me:***@host/db"),
        ("https://sometoken@host", "https://***@host"),
        ("mssql://host/db?pwd=hunter2&a=1", "mssql://host/db?pwd=***&a=1"),
        ("Model(api_key='a b', C=1)", "Model(api_key=***, C=1)"),
        ("estimator.access_token=abc", "estimator.access_token=***"),
    ],
)
def test_secrets_are_hidden(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text", ["sqlite:////home/a@b/mlflow.db", "http://127.0.0.1:5000", "token_pattern=x", "a@b.c"]
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


def test_a_config_loses_secrets_at_any_depth():
    config = {"estimator": {"steps": [{"password": "x", "C": 1}]}, "uri": "http://a:b@c"}
    hidden = {"estimator": {"steps": [{"password": "***", "C": 1}]}, "uri": "http://a:***@c"}
    assert redact_config(config) == hidden
