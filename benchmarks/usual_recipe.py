"""The baseline: what a scikit-learn user would deploy on each sensor set, and how it scores.

    python benchmarks/usual_recipe.py DIR [--sets NAME...] > usual-recipe.csv

DIR holds NAME.train.csv.gz and NAME.test.csv.gz. The recipe fills gaps with the median,
standardises, keeps the k best features by ANOVA, and tunes an SVC on five folds of the training
file, with each group kept whole. Prints test accuracies in percent as CSV, which the other
benchmarks read for each set's k. The means go to standard error; the README quotes that of `rbf`.
"""

import argparse
import sys
import warnings
from pathlib import Path

import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

FOLDS = 5
NARROW = 40  # a set with no more features than this keeps 8 of them, and any other 16


def features_of(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[[name for name in rows.columns if name not in ("label", "group")]]


def tuned(rows: pd.DataFrame, kernel: str, k: int) -> Pipeline:
    recipe = Pipeline(
        [
            ("fill", SimpleImputer(strategy="median")),
            ("scale", StandardScaler()),
            ("select", SelectKBest(k=k)),
            ("svm", SVC(kernel=kernel)),
        ]
    )
    grids = {
        "linear": {"svm__C": [0.01, 0.1, 1, 10]},
        "rbf": {"svm__C": [1, 10, 100], "svm__gamma": [scale / k for scale in (0.25, 1, 4)]},
    }
    grouped = "group" in rows
    folds = GroupKFold(FOLDS) if grouped else StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    search = GridSearchCV(recipe, grids[kernel], cv=folds)
    return search.fit(features_of(rows), rows["label"], groups=rows.get("group")).best_estimator_


def measure(folder: Path, name: str) -> dict[str, object]:
    train, test = (pd.read_csv(folder / f"{name}.{part}.csv.gz") for part in ("train", "test"))
    width = features_of(train).shape[1]
    k = 8 if width <= NARROW else 16

    def percent(model: Pipeline) -> float:
        return 100 * float(model.score(features_of(test), test["label"]))

    rbf = tuned(train, "rbf", k)
    return {
        "name": name,
        "features": width,
        "k": k,
        "linear": percent(tuned(train, "linear", k)),
        "rbf": percent(rbf),
        "support_vectors": int(rbf["svm"].n_support_.sum()),
        "rbf_all_features": percent(tuned(train, "rbf", width)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+")
    arguments = parser.parse_args()
    ending = ".train.csv.gz"
    found = sorted(path.name.removesuffix(ending) for path in arguments.folder.glob(f"*{ending}"))
    if not found:
        parser.error(f"{arguments.folder} holds no NAME{ending}")

    # ANOVA warns of each constant column.
    warnings.filterwarnings("ignore", module="sklearn.feature_selection")
    results = pd.DataFrame([measure(arguments.folder, name) for name in arguments.sets or found])
    results.to_csv(sys.stdout, index=False, float_format="%.1f")
    for column, mean in results.drop(columns=["name", "features", "k"]).mean().items():
        print(f"Mean {column}: {mean:.1f}", file=sys.stderr)


if __name__ == "__main__":
    main()
