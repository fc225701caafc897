import pytest

from fdc_tracking.redaction import is_secret, learn_secrets, redact, redact_config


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
    "text",
    [
        "sqlite:////home/a@b/mlflow.db",
        "http://127.0.0.1:5000",
        "token_pattern=x",
        "runs?viewStateShareKey=cb8058c6a8db4ccbb86e360d006fbf49",
        "a@b.c",
    ],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


def test_a_config_loses_secrets_at_any_depth():
    config = {"estimator": {"steps": [{"password": "x", "C": 1}]}, "uri": "http://a:b@c"}
    hidden = {"estimator": {"steps": [{"password": "***", "C": 1}]}, "uri": "http://a:***@c"}
    assert redact_config(config) == hidden


@pytest.mark.parametrize(
    "name",
    [
        *("authToken", "API_KEY", "apikey", "X-Api-Key", "Authorization", "client_secret"),
        *("dbPassword", "db_pass", "passphrase", "aws_secret_access_key", "HF_TOKEN", "auth"),
        *("privateKey", "model__api_key", "password2", "Cookie", "secret_value"),
    ],
)
def test_a_secret_is_known_in_any_usual_spelling(name):
    assert is_secret(name, "swordfish")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("pad_token", 0), ("pad_token", "<pad>"), ("auth_token", 50256), ("use_token", True)),
        *(("token_pattern", "ab"), ("tokenizer", "words"), ("max_tokens", 1_000_000)),
        *(
            ("sort_key", "alcohol"),
            ("low_pass", "butter"),
            ("cache_key", "neuron_12_channel_45"),
            ("author", "someone"),
        ),
        ("api_key", "${oc.env:KEY}"),
    ],
)
def test_a_small_number_a_flag_or_a_lookalike_is_none(name, value):
    assert not is_secret(name, value)


def test_a_plain_key_is_a_secret_if_it_looks_made_by_a_machine():
    assert is_secret("openai_key", "sk-proj-a1B2c3d4")
    assert is_secret("key", "cb8058c6a8db4ccbb86e")


def test_a_secret_is_then_removed_by_its_value_however_it_is_escaped():
    learn_secrets({"headers": [("Authorization", "Bearer q'7\\z/&k")], "pin_password": 48151623})
    text = ["sent q'7\\z/&k", repr('"q\'7\\z/&k"'[1:-1]), "q%277%5Cz%2F%26k", "pin 48151623"]
    assert [redact(each) for each in text] == ["sent ***", '"***"', "***", "pin ***"]
