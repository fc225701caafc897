import numpy as np
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC
from xgboost import XGBClassifier

from fdc_tracking.compute.estimators import describe

TEXT = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_exclude="number")))


@pytest.mark.parametrize(
    ("model", "line"),
    [
        (SVC(C=10), "SVC(C=10)"),
        (make_pipeline(TEXT, SVC()), "OneHotEncoder on some columns → SVC()"),
        (
            make_pipeline(FunctionTransformer(np.log1p), SVC()),
            "FunctionTransformer(func=log1p) → SVC()",
        ),
        (RidgeCV(np.logspace(-3, 6, 10)), "RidgeCV(alphas=[0.001, ..., 1000000.0])"),
        (SVC(random_state=np.random.RandomState(0)), "SVC(random_state=RandomState)"),
        (XGBClassifier(max_depth=2), "XGBClassifier(max_depth=2)"),
        (
            GridSearchCV(SVC(), {"C": [1, 2]}),
            "GridSearchCV(estimator=SVC(), param_grid={'C': [1, 2]})",
        ),
        (
            VotingClassifier([("a", SVC()), ("b", LogisticRegression())]),
            "VotingClassifier(estimators=[SVC, LogisticRegression])",
        ),
    ],
)
def test_a_model_is_one_readable_line(model, line):
    assert describe(model).description == line
