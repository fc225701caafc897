"""A model in a paper's words, and the works that a methods section cites.

The words are made from a curve's description of its model, which every stored format has.
"""

import re
from collections.abc import Iterator

from fdc_tracking.wording import listed

_LOO = "with the penalty chosen by leave-one-out cross-validation"
_GCV = "with the penalty chosen by generalised cross-validation (Golub et al., 1979)"
_CLASSES = {
    "SimpleImputer": "imputation of missing values",
    "StandardScaler": "standardisation of each feature",
    "MinMaxScaler": "scaling of each feature to a fixed range",
    "RobustScaler": "scaling of each feature by its median and quartiles",
    "OneHotEncoder": "one-hot encoding",
    "PCA": "principal component analysis",
    "SelectivePCA": "principal component analysis",
    "SelectKBest": "univariate selection of features",
    "LinearDiscriminantAnalysis": "linear discriminant analysis",
    "QuadraticDiscriminantAnalysis": "quadratic discriminant analysis",
    "LinearRegression": "least-squares regression",
    "LogisticRegression": "logistic regression",
    "Lasso": "lasso regression",
    "ElasticNet": "elastic-net regression",
    "PLSRegression": "partial least squares regression",
    "Ridge": "ridge regression",
    "RidgeCV": f"ridge regression {_LOO}",
    "RidgeGCV": f"ridge regression {_GCV}",
    "RidgeClassifier": "a ridge classifier",
    "RidgeClassifierCV": f"a ridge classifier {_LOO}",
    "RidgeClassifierGCV": f"a ridge classifier {_GCV}",
    "GaussianNB": "Gaussian naive Bayes",
    "MultinomialNB": "multinomial naive Bayes",
    "PoissonNB": "Poisson naive Bayes",
    "PoissonBayes": "a Bayesian decoder with Poisson counts, a flat prior and a binned target",
    "MaxCorrelationClassifier": "a maximum-correlation classifier",
    "NearestCentroid": "a nearest-centroid classifier",
    "KNeighborsClassifier": "a k-nearest-neighbours classifier",
    "KNeighborsRegressor": "k-nearest-neighbours regression",
    "SVC": "a support vector classifier",
    "LinearSVC": "a linear support vector classifier",
    "SVR": "support vector regression",
    "DecisionTreeClassifier": "a decision tree",
    "DecisionTreeRegressor": "a regression tree",
    "RandomForestClassifier": "a random forest (Breiman, 2001)",
    "RandomForestRegressor": "a random forest (Breiman, 2001)",
    "HistGradientBoostingClassifier": "gradient-boosted trees",
    "HistGradientBoostingRegressor": "gradient-boosted trees",
    "MLPClassifier": "a multilayer perceptron",
    "MLPRegressor": "a multilayer perceptron",
    "KMeans": "k-means clustering",
    "GridSearchCV": "a cross-validated grid search",
}
_SETTINGS = {
    "alphas": "candidate penalties",
    "max_iter": "iteration limit",
    "n_clusters": "clusters",
    "n_components": "components",
    "n_estimators": "size of the ensemble",
    "n_neighbors": "k",
    "random_state": "random seed",
    "with_mean": "centring",
}
_WITHOUT_EFFECT = ("copy", "keep_empty_features", "n_jobs", "verbose")
# By the words with which a text cites them.
_WORKS = {
    "Agresti and Min, 2005": "Agresti, A. and Min, Y. (2005). Simple improved confidence intervals "
    "for comparing matched proportions. Statistics in Medicine 24, 729–740.",
    "Bartlett, 1935": "Bartlett, M. S. (1935). Some aspects of the time-correlation problem in "
    "regard to tests of significance. Journal of the Royal Statistical Society 98, 536–543.",
    "Breiman, 2001": "Breiman, L. (2001). Random forests. Machine Learning 45, 5–32.",
    "Golub et al., 1979": "Golub, G. H., Heath, M. and Wahba, G. (1979). Generalized "
    "cross-validation as a method for choosing a good ridge parameter. Technometrics 21, 215–223.",
    "Guyon et al., 2002": "Guyon, I., Weston, J., Barnhill, S. and Vapnik, V. (2002). Gene "
    "selection for cancer classification using support vector machines. Machine Learning 46, "
    "389–422.",
    "Harris, 2020": "Harris, K. D. (2020). A shift test for independence in generic time series. "
    "arXiv:2012.06862.",
    "Ledoit and Wolf, 2004": "Ledoit, O. and Wolf, M. (2004). A well-conditioned estimator for "
    "large-dimensional covariance matrices. Journal of Multivariate Analysis 88, 365–411.",
    "Nadeau and Bengio, 2003": "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization "
    "error. Machine Learning 52, 239–281.",
    "Nichols and Holmes, 2002": "Nichols, T. E. and Holmes, A. P. (2002). Nonparametric "
    "permutation tests for functional neuroimaging: a primer with examples. Human Brain Mapping "
    "15, 1–25.",
    "Ojala and Garriga, 2010": "Ojala, M. and Garriga, G. C. (2010). Permutation tests for "
    "studying classifier performance. Journal of Machine Learning Research 11, 1833–1863.",
    "Pedregosa et al., 2011": "Pedregosa, F. et al. (2011). Scikit-learn: machine learning in "
    "Python. Journal of Machine Learning Research 12, 2825–2830.",
    "Welch, 1967": "Welch, P. D. (1967). The use of fast Fourier transform for the estimation of "
    "power spectra. IEEE Transactions on Audio and Electroacoustics 15, 70–73.",
    "Westfall and Young, 1993": "Westfall, P. H. and Young, S. S. (1993). Resampling-Based "
    "Multiple Testing. Wiley.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association 22, 209–212.",
}


def works_cited(text: str) -> list[str]:
    return [work for citation, work in _WORKS.items() if citation in text]


def model_text(description: str) -> str:
    """Return the step that predicts and those before it, each with its settings."""
    *steps, last = map(_step, _parts(description, " → "))
    return f"{last}, after {listed(steps, len(steps))}" if steps else last


def _step(text: str) -> str:
    if inner := re.fullmatch(r"(.*) on some columns", text):
        steps = map(_step, re.split(" and | → ", inner[1]))
        return f"{' and '.join(steps)} of some columns"
    if not (call := re.fullmatch(r"(\w+)(?:\((.*)\))?", text, re.DOTALL)):
        return text
    name, pairs = call[1], (part.partition("=") for part in _parts(call[2] or "", ", "))
    settings = {key: value for key, _, value in pairs if key and key not in _WITHOUT_EFFECT}
    words = _CLASSES.get(name, f"the estimator {name}")
    if name == "SimpleImputer":
        words = f"{_value(settings.pop('strategy', 'mean')).replace('_', ' ')} {words}"
    if name == "LinearDiscriminantAnalysis" and settings.get("shrinkage") == "'auto'":
        words += " with automatic shrinkage of the covariance (Ledoit and Wolf, 2004)"
        settings = {key: settings[key] for key in settings if key not in ("shrinkage", "solver")}
    told = [
        f"{_SETTINGS.get(key, key.replace('_', ' '))}: {_value(value)}" if value else "and others"
        for key, value in settings.items()
    ]
    return f"{words} ({'; '.join(told)})" if told else words


def _value(text: str) -> str:
    if re.fullmatch(r"\[.*\]|\(.*\)|\{.*\}", text, re.DOTALL):
        items = (": ".join(map(_value, _parts(item, ": "))) for item in _parts(text[1:-1], ", "))
        return ", ".join(items).replace(", ..., ", " to ") or "none"
    if re.match(r"\w+(\(| → )", text) or text in _CLASSES:
        return model_text(text)
    text = re.sub(r"^(-?\d+)\.0$", r"\1", text)
    return {"True": "yes", "False": "no", "None": "none"}.get(text, text.strip("'\""))


def _parts(text: str, separator: str) -> Iterator[str]:
    """Split text at a separator, but not within brackets or quotes."""
    depth = start = 0
    for mark in re.finditer(rf"""'[^']*'|"[^"]*"|[(\[{{}}\])]|{separator}""", text):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if mark[0] == separator and not depth:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]
