"""Every public name says what it takes and gives, with an example that runs."""

import doctest
import inspect
import re

import mlflow
import pytest
from matplotlib import pyplot

import fdc_tracking
from fdc_tracking import tracking

PUBLIC = {
    **{name: getattr(fdc_tracking, name) for name in dir(fdc_tracking) if name[0] != "_"},
    **{name: getattr(tracking, name) for name in tracking.__all__},
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented_and_its_example_runs(name, records, request):
    thing = PUBLIC[name]
    text = inspect.getdoc(thing)
    parameters = [] if name == "FdcError" else inspect.signature(thing).parameters
    described = re.split(r"(?:Parameters|Attributes)\n-+\n|\Z", text)[1].partition("\n\n")[0]
    headings = " ".join(re.findall(r"^\S[^:\n]*", described, re.MULTILINE))
    assert set(parameters) <= set(re.findall(r"\w+", headings))
    assert inspect.isclass(thing) or "Returns\n-------\n" in text

    mlflow.set_tracking_uri(records.uri)
    request.addfinalizer(lambda: (mlflow.set_tracking_uri(None), pyplot.close("all")))
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)
