"""Every kind of model that the conformance suite runs over, fitted with the real libraries."""

# ruff: noqa: E501 (a table: one model to a line)

from functools import cache

import catboost
import lightgbm
import numpy as np
import statsmodels.api as sm
import xgboost
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn import ensemble, feature_selection, linear_model, preprocessing, svm, tree
from sklearn import model_selection as selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union

from tests.models.builders import (
    Cautious,
    Doubled,
    Renamed,
    accented,
    cat,
    date_parts,
    dated,
    fitted,
    forest,
    frozen,
    hist,
    light,
    lightgbm_stop,
    method,
    narrow,
    native_catboost_classes,
    native_lightgbm,
    native_xgboost,
    nullable,
    on_categories,
    other_categories,
    piped,
    prepare,
    raw_logits,
    scores,
    squared_error,
    statsmodels_formula,
    statsmodels_matrix,
    stopped_early,
    unseen_category,
    unsupervised,
    voters,
    xgb,
    xgboost_stop,
)
from tests.models.data import categories, gappy, messy, numbers
from tests.versions import older

Boosting, BoostingClassifier = (
    ensemble.GradientBoostingRegressor,
    ensemble.GradientBoostingClassifier,
)
HistClassifier = ensemble.HistGradientBoostingClassifier
XGBClassifier, LGBMClassifier = xgboost.XGBClassifier, lightgbm.LGBMClassifier
OneHot, Function = preprocessing.OneHotEncoder, preprocessing.FunctionTransformer
Logistic = linear_model.LogisticRegression
Calibrated, Vote = CalibratedClassifierCV, ensemble.VotingClassifier

# fmt: off
TREES = {
    "tree": fitted(tree.DecisionTreeRegressor(max_depth=7), gappy),
    "stump without a split": fitted(tree.DecisionTreeRegressor(min_samples_split=999)),
    "extra tree classifier": fitted(tree.ExtraTreeClassifier(random_state=0), numbers, "words"),
    "forest": fitted(forest(), gappy),
    "forest, nullable columns": fitted(forest(), nullable),
    "forest, two outputs": fitted(forest(), gappy, "pair"),
    "forest classifier with ties": fitted(voters().set_params(max_depth=None), gappy, "yes"),
    "forest, multi-label": fitted(voters(), numbers, "labels"),
    "extra trees classifier": fitted(forest(ensemble.ExtraTreesClassifier), numbers, "words"),
    "harmless subclass": fitted(forest(Renamed)),
    "forest.predict": method(fitted(forest()), "predict"),
    "classifier.predict": method(fitted(voters(), numbers, "words"), "predict"),
    "classifier.predict_proba": method(fitted(voters(), numbers, "yes"), "predict_proba"),
    "boosting": fitted(forest(Boosting).set_params(loss="huber")),
    "boosting from zero": fitted(forest(Boosting).set_params(init="zero")),
    "boosting, exponential": fitted(forest(BoostingClassifier).set_params(loss="exponential"), numbers, "yes"),
    "boosting, three classes": fitted(forest(BoostingClassifier), numbers, "words"),
    "histogram, poisson": fitted(hist(loss="poisson"), gappy, "positive"),
    "histogram, categories": unseen_category(fitted(hist(HistClassifier), categories, "yes")),
    "histogram, codes": fitted(hist(HistClassifier, categorical_features=["count"]), gappy, "words"),
    "histogram, early stop": fitted(hist(early_stopping=True, n_iter_no_change=1, tol=0.2), gappy),
    "xgboost": fitted(xgb(), gappy),
    "xgboost, missing=0": fitted(xgb(missing=0.0), gappy),
    "xgboost, poisson": fitted(xgb(objective="count:poisson"), gappy, "positive"),
    "xgboost, categories": other_categories(fitted(xgb(XGBClassifier, max_cat_to_onehot=1), categories, "two")),
    "xgboost, accents": fitted(xgb(), accented),
    "xgboost, three classes": fitted(xgb(XGBClassifier), categories, "three"),
    "xgboost, softmax": fitted(xgb(XGBClassifier, objective="multi:softmax"), gappy, "three"),
    "xgboost, multi-label": fitted(xgb(XGBClassifier), gappy, "labels"),
    "xgboost, two outputs": fitted(xgb(), gappy, "pair"),
    "xgboost, vector leaves": fitted(xgb(multi_strategy="multi_output_tree"), gappy, "pair"),
    "xgboost, vector leaves of medians": fitted(xgb(multi_strategy="multi_output_tree", objective="reg:absoluteerror"), gappy, "pair"),
    "xgboost, quantiles": fitted(xgb(objective="reg:quantileerror", quantile_alpha=[0.2, 0.8])),
    "xgboost, dart": fitted(xgb(booster="dart", rate_drop=0.5), gappy),
    "xgboost, pruned": fitted(xgb(tree_method="exact", gamma=8, enable_categorical=False), gappy),
    "xgboost, forest": fitted(xgb(xgboost.XGBRFClassifier), gappy, "three"),
    "xgboost, early stop": stopped_early(xgboost_stop),
    "xgboost booster, early stop": native_xgboost("value", stop=True),
    "xgboost booster, binary": native_xgboost("two", objective="binary:logistic"),
    "xgboost booster, classes": native_xgboost("three", objective="multi:softprob", num_class=3),
    "lightgbm": fitted(light(), gappy),
    "lightgbm, zero as missing": fitted(light(zero_as_missing=True), gappy),
    "lightgbm, nothing missing": fitted(light(use_missing=False), gappy),
    "lightgbm, tweedie": fitted(light(objective="tweedie"), gappy, "positive"),
    "lightgbm, square root": fitted(light(reg_sqrt=True), gappy),
    "lightgbm, cross-entropy": fitted(light(objective="cross_entropy"), gappy, "share"),
    "lightgbm, custom objective": fitted(light(objective=squared_error), gappy),
    "lightgbm, reordered categories": other_categories(fitted(light(LGBMClassifier, sigmoid=0.7), categories, "yes")),
    "lightgbm, unseen category": unseen_category(fitted(light(LGBMClassifier), categories, "words")),
    "lightgbm, codes": fitted(light(), gappy, categorical_feature=["count"]),
    "lightgbm, a regressor of classes": fitted(light(objective="multiclass", num_class=3), gappy, "three"),
    "lightgbm, one against all": fitted(light(LGBMClassifier, objective="multiclassova"), gappy, "words"),
    "lightgbm, dart": fitted(light(boosting_type="dart", drop_rate=0.5), gappy),
    "lightgbm, forest": fitted(light(LGBMClassifier, boosting_type="rf", subsample=0.6, subsample_freq=1), gappy, "words"),
    "lightgbm without a split": fitted(light(min_child_samples=999)),
    "lightgbm, early stop": stopped_early(lightgbm_stop),
    "lightgbm booster": native_lightgbm("value"),
    "lightgbm booster, binary": native_lightgbm("two", objective="binary"),
    "lightgbm booster, classes": native_lightgbm("three", objective="multiclass", num_class=3),
    "one-hot pipeline": piped(prepare(), voters(), task="words"),
    "pipeline on category columns": piped(prepare(), forest(), frame=categories),
    "sparse pipeline, xgboost": piped(prepare(sparse_threshold=1, scaler=preprocessing.MaxAbsScaler()), xgb()),
    "sparse pipeline, lightgbm": piped(prepare(sparse_threshold=1), preprocessing.MaxAbsScaler(), light()),
    "rare levels and a selector": piped(prepare(OneHot(max_categories=3, drop="first")), feature_selection.SelectKBest(feature_selection.f_regression, k=6), forest()),
    "ordinal pipeline": piped(prepare(preprocessing.OrdinalEncoder(), preprocessing.MinMaxScaler(clip=True)), hist(categorical_features=[0, 1])),
    "target encoder": piped(prepare(preprocessing.TargetEncoder(), preprocessing.RobustScaler()), xgb(XGBClassifier), task="three"),
    "pandas output": piped(prepare(OneHot(sparse_output=False)).set_output(transform="pandas"), light()),
    "categories passed through": piped(make_column_transformer((preprocessing.StandardScaler(), ["size"]), remainder="passthrough").set_output(transform="pandas"), light(), frame=categories),
    "dropped and repeated columns": piped(make_column_transformer(("passthrough", ["size", "count"]), (OneHot(), ["count"]), ("drop", ["shape"])), "passthrough", make_pipeline(preprocessing.MaxAbsScaler(), forest())),
    "float32 scalers": piped(preprocessing.StandardScaler(), preprocessing.MinMaxScaler(), hist(), frame=narrow),
    "union of curved steps": piped(make_union(preprocessing.PowerTransformer(), Function(np.cbrt), preprocessing.SplineTransformer()), forest(), frame=numbers),
    "dates": piped(make_column_transformer((Function(date_parts), ["count"]), remainder="passthrough"), forest(), frame=dated),
    "search": fitted(selection.GridSearchCV(make_pipeline(prepare(), voters()), {"randomforestclassifier__max_depth": [2, 4]}, cv=2), messy, "yes"),
    "frozen": frozen,
    "fixed threshold": fitted(selection.FixedThresholdClassifier(voters(), threshold=0.3, pos_label="no"), numbers, "yes"),
    "tuned threshold": fitted(selection.TunedThresholdClassifierCV(hist(HistClassifier), cv=2, thresholds=9), gappy, "two"),
    "logged response": fitted(TransformedTargetRegressor(light(), func=np.log1p, inverse_func=np.expm1), gappy, "positive"),
    "boosting's scores": scores(fitted(forest(BoostingClassifier), numbers, "yes")),
    "catboost, poisson": fitted(cat(catboost.CatBoostRegressor).set_params(loss_function="Poisson"), gappy, "positive"),
    "xgboost, raw logits": raw_logits,
    "catboost, native classes": native_catboost_classes,
    "catboost, multi-label": fitted(cat(catboost.CatBoostClassifier).set_params(loss_function="MultiLogloss"), gappy, "labels"),
    "catboost, native": fitted(catboost.CatBoost({"iterations": 6, "verbose": 0, "allow_writing_files": False}), gappy),
    "catboost, gaps on top": fitted(cat(catboost.CatBoostClassifier).set_params(nan_mode="Max"), gappy, "yes"),
    "catboost, leaf by leaf": fitted(cat(catboost.CatBoostClassifier).set_params(grow_policy="Lossguide"), gappy, "words"),
    "catboost, one against all": fitted(cat(catboost.CatBoostClassifier).set_params(loss_function="MultiClassOneVsAll"), gappy, "three"),
    "catboost, two outputs": piped(prepare(), cat(catboost.CatBoostRegressor).set_params(loss_function="MultiRMSE"), task="pair"),
    "calibrated forest": fitted(Calibrated(voters(), cv=2), numbers, "yes"),
    "calibrated once, isotonic": fitted(Calibrated(light(LGBMClassifier), method="isotonic", cv=2, ensemble=False), categories, "yes"),
    "calibrated xgboost": fitted(Calibrated(xgb(XGBClassifier), cv=2), categories, "two"),
    "calibrated scores, three classes": fitted(Calibrated(hist(HistClassifier), method="isotonic", cv=2), categories, "words"),
    "calibrated pipelines": fitted(Calibrated(make_pipeline(prepare(), forest(BoostingClassifier)), cv=2), messy, "yes"),
    "soft vote": fitted(Vote([("a", voters()), ("b", "drop"), ("c", hist(HistClassifier))], voting="soft", weights=[2, 5, 1]), gappy, "yes"),
    "hard vote with a line": fitted(Vote([("a", voters()), ("b", light(LGBMClassifier)), ("c", Logistic())]), numbers, "words"),
    "vote of regressors": fitted(ensemble.VotingRegressor([("a", forest()), ("b", xgb())], weights=[1, 3]), gappy),
    "vote with a line that fills gaps": fitted(ensemble.VotingRegressor([("a", hist()), ("b", make_pipeline(prepare(), linear_model.Ridge()))]), categories),
    "bagged trees with ties": fitted(ensemble.BaggingClassifier(n_estimators=4, max_features=3, bootstrap_features=True, random_state=0), gappy, "yes"),
    "bagged boosters": piped(prepare(), ensemble.BaggingRegressor(light(objective="poisson", zero_as_missing=True), 2, max_features=0.7, random_state=0), task="positive"),
    "stacked forests": fitted(ensemble.StackingClassifier([("a", voters()), ("b", forest(ensemble.ExtraTreesClassifier))], cv=2), numbers, "yes"),
    "stack of three classes": fitted(ensemble.StackingClassifier([("a", voters()), ("b", hist(HistClassifier))], Logistic(solver="newton-cg"), cv=2, passthrough=True), numbers, "words"),
    "stacked regressors": fitted(ensemble.StackingRegressor([("a", forest()), ("b", light())], cv=2), gappy),
    "stack under a forest": fitted(ensemble.StackingClassifier([("a", voters()), ("b", light(LGBMClassifier))], voters(), cv=2), gappy, "yes"),
}

ADDITIVE = {
    "linear": fitted(linear_model.Ridge(), numbers, "pair"),
    "lasso on float32": fitted(linear_model.Lasso(0.3), narrow),
    "logistic": piped(prepare(), Logistic(), task="words"),
    "logistic, sparse": piped(prepare(sparse_threshold=1, scaler=preprocessing.MaxAbsScaler()), Logistic(), frame=categories, task="yes"),
    "logistic.predict": method(fitted(Logistic(), numbers, "yes"), "predict"),
    "scorecard of bins": piped(preprocessing.KBinsDiscretizer(3, strategy="uniform"), Logistic(), frame=numbers, task="two"),
    "poisson on splines": piped(prepare(scaler=preprocessing.SplineTransformer(n_knots=3)), linear_model.PoissonRegressor(), task="positive"),
    "tweedie without a link": fitted(linear_model.TweedieRegressor(power=0)),
    "gradient descent": piped(prepare(), linear_model.SGDClassifier("log_loss", alpha=0.1, random_state=0), task="yes"),
    "scores only": fitted(linear_model.RidgeClassifier(), numbers, "yes"),
    "threshold on scores": fitted(selection.FixedThresholdClassifier(svm.LinearSVC(), threshold=0.4, pos_label="no"), numbers, "yes"),
    "statsmodels, least squares": statsmodels_matrix(sm.OLS, "value"),
    "statsmodels, logit": statsmodels_matrix(sm.Logit, "two"),
    "calibrated line": fitted(Calibrated(svm.LinearSVC(), cv=2), numbers, "yes"),
    "line of a logged response": fitted(TransformedTargetRegressor(linear_model.Ridge(), func=np.log, inverse_func=np.exp), numbers, "positive"),
}

# With a part of the reason that the user is given.
OTHERS = {
    "svc, two classes": (fitted(svm.SVC(), numbers, "yes"), "SVC is not"),
    "svc, votes": (fitted(svm.SVC(gamma=1), numbers, "words"), "SVC is not"),
    "neighbours with ties": (fitted(KNeighborsClassifier(4), numbers, "words"), "KNeighborsClassifier is not"),
    "stack": (fitted(ensemble.StackingClassifier([("bayes", GaussianNB())], cv=2), numbers, "words"), "GaussianNB is not"),
    "own decision rule": (fitted(Cautious(), numbers, "yes"), "Cautious overrides"),
    "xgboost stacked under a forest": (fitted(ensemble.StackingRegressor([("a", xgb())], forest(), cv=2)), "rounding could tip"),
    "products of columns": (piped(preprocessing.PolynomialFeatures(), linear_model.Ridge(), frame=numbers), "PolynomialFeatures may mix"),
    "isolation forest": (unsupervised(ensemble.IsolationForest(n_estimators=5, random_state=0)), "IsolationForest is not"),
    "one-class svm": (unsupervised(svm.OneClassSVM()), "OneClassSVM is not"),
    "k-means": (unsupervised(KMeans(4, n_init=1, random_state=0)), "KMeans is not"),
    "mixture": (unsupervised(GaussianMixture(3, random_state=0)), "GaussianMixture is not"),
    "ebm": (fitted(ExplainableBoostingClassifier(interactions=0, outer_bags=1, max_rounds=5, n_jobs=1), numbers, "yes"), "ExplainableBoostingClassifier is not"),
    "statsmodels, formula": (statsmodels_formula, "size:colour mixes"),
    "own predict": (fitted(forest(Doubled)), "Doubled overrides"),
    "pca": (piped(PCA(2), forest(), frame=numbers), "PCA may mix"),
    "scaled response": (fitted(TransformedTargetRegressor(forest(), transformer=preprocessing.StandardScaler())), "response is transformed"),
    "boosting from a line": (fitted(forest(Boosting).set_params(init=linear_model.Ridge())), "init estimator"),
    "xgboost, linear": (fitted(xgboost.XGBRegressor(booster="gblinear", n_estimators=5, n_jobs=1)), "linear"),
    "xgboost, hinge": (fitted(xgb(XGBClassifier, objective="binary:hinge"), gappy, "two"), "binary:hinge"),
    "xgboost, a missing code among reordered categories": (other_categories(fitted(xgb(missing=1.0), categories)), "before it recodes"),
    "lightgbm, linear leaves": (fitted(light(linear_tree=True)), "linear"),
    "catboost, categories": (fitted(cat(catboost.CatBoostClassifier), lambda: messy().fillna({"shape": "?"}), "words", cat_features=["colour", "shape"]), "splits on categories"),
}
if "categorical_features" in forest().get_params():  # since scikit-learn 1.10
    NATIVE = {"categorical_features": "from_dtype"}
    TREES["forest, categories"] = unseen_category(on_categories(fitted(forest().set_params(**NATIVE), categories)))
    TREES["tree, codes"] = fitted(tree.DecisionTreeClassifier(categorical_features=["count"], max_depth=6), gappy, "yes")
    TREES["forest classifier, text"] = on_categories(fitted(voters().set_params(categorical_features=["colour", "shape"]), messy, "yes"))
    OTHERS["extra trees, categories"] = (on_categories(fitted(forest(ensemble.ExtraTreesRegressor).set_params(**NATIVE), categories)), "random splits")
if not older("sklearn", "1.8"):
    TREES["temperature on scores"] = fitted(Calibrated(hist(HistClassifier), method="temperature", cv=2), gappy, "yes")
    TREES["temperature on a forest"] = fitted(Calibrated(voters(), method="temperature", cv=2), gappy, "yes")
if older("xgboost", "3.2"):  # it cannot fit this one
    del TREES["xgboost, vector leaves of medians"]
if older("xgboost", "3.1"):  # it does not recode categories
    del OTHERS["xgboost, a missing code among reordered categories"]
# fmt: on
READ = TREES | ADDITIVE
ALL = [*READ, *OTHERS]


@cache
def case(name):
    return (READ.get(name) or OTHERS[name][0])()
