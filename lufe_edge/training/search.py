"""The search: each stage settles one choice, and only its best recipes go on to the next."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from scipy.stats import beta

from lufe_edge.learn.solver import has_cvxopt
from lufe_edge.training.recipe import Recipe, needs_cvxopt
from lufe_edge.training.space import Space
from lufe_edge.training.validation import CrossValidator

FIDELITY = 0.995
_TIE = 0.002  # validation scores this close are equal, and the more robust model wins
_ROBUSTNESS_TIE = 0.04  # and if that is this close too, the smaller
_OUT_OF_REACH = 0.04  # a kernel this far behind the other is dropped


@dataclass(frozen=True)
class Outcome:
    ranked: list[Recipe]  # the choice, then those to fall back on
    svm: Recipe | None  # the best plain SVM on the same features and centres
    privileged: Recipe | None  # that SVM's best twin with privileged features
    taught: Recipe | None = None  # the best whose learner is "taught"
    notices: tuple[str, ...] = ()  # for the user


class Search:
    def __init__(self, space: Space, validator: CrossValidator) -> None:
        self._space, self._validator = space, validator

    def score(self, recipe: Recipe) -> float:
        return self._validator.scores[recipe]

    def run(self) -> Outcome:
        space, validate = self._space, self._validator.validate
        if (given := space.given_recipe()) is not None:
            ranked = validate("Validating the recipe", [given])
            return Outcome(ranked, None, None, self._best_taught(ranked))
        leaders = self._leaders(self._credible(validate("Choosing a selector", space.openings())))
        leaders = self._vary("Choosing how many features", leaders, space.other_feature_counts)
        leaders = self._vary("Tuning", self._worth_tuning(leaders), space.recipes.tunings)
        leaders = self._with_best_centre_counts(leaders)
        leaders = self._vary("Learning from a teacher", leaders, space.recipes.other_learners)
        if not leaders:
            return Outcome([], None, None)

        # An SVM can lift a linear model past an RBF one, so both kernels get one.
        front = max(map(self.score, leaders))
        leaders = [each for each in leaders if self.score(each) >= front - _OUT_OF_REACH]
        svms = validate(
            "Training SVMs", (svm for each in leaders for svm in space.plain_svms(each))
        )
        kernel = self._ranked(self._eligible(leaders + svms) or svms or leaders)[0].kernel
        leaders, svms = (
            [each for each in recipes if each.kernel == kernel] for recipes in (leaders, svms)
        )
        svm = max(svms, key=self.score, default=None)
        origins = [svm] if svm else space.plain_svms(leaders[0])[:1]
        twins = [twin for origin in origins for twin in space.privileged_twins(origin)]
        twins, lack = _solvable(twins)
        twins = validate("Training with privileged features", twins)

        ranked = self._ranked(self._eligible(leaders + svms + twins))
        narrow, notice = self._narrowed(ranked[0]) if ranked else ([], None)
        best_twin, ranked = max(twins, key=self.score, default=None), narrow + ranked
        notices = tuple(filter(None, (lack, notice)))
        return Outcome(ranked, svm, best_twin, self._best_taught(ranked), notices)

    def _best_taught(self, ranked: list[Recipe]) -> Recipe | None:
        """The winner, if it can be. No other learner has both controls."""
        if ranked and ranked[0].learner == "taught":
            return ranked[0]
        tried = (each for each in self._validator.scores if each.learner == "taught")
        return max(tried, key=self.score, default=None)

    def _credible(self, openings: list[Recipe]) -> list[Recipe]:
        """For each kernel its first recipe, and the others whose lead over it is more than luck."""
        if not (needed := self._space.recipes.selector_lead):
            return openings
        first = {each.kernel: each for each in reversed(openings)}
        return [
            each
            for each in openings
            if each.selector == (usual := first[each.kernel]).selector
            or self._validator.leads(each, usual, needed)
        ]

    def _vary(
        self, stage: str, leaders: list[Recipe], others: Callable[[Recipe], list[Recipe]]
    ) -> list[Recipe]:
        tried = self._validator.validate(
            stage, (other for each in leaders for other in others(each))
        )
        return self._leaders(leaders + tried)

    def _worth_tuning(self, leaders: list[Recipe]) -> list[Recipe]:
        if not (linear := [each for each in leaders if not each.centres]):
            return leaders
        least = self.score(linear[0]) + self._space.effort.rbf_lead
        return [each for each in leaders if not each.centres or self.score(each) >= least]

    def _with_best_centre_counts(self, leaders: list[Recipe]) -> list[Recipe]:
        """Large models are slow to train, so the count doubles only for as long as that pays."""
        while True:
            most = max((each.centres for each in leaders), default=0)
            leaders = self._vary(
                "Choosing how many centres", leaders, self._space.other_centre_counts
            )
            if all(each.centres <= most for each in leaders):
                return leaders

    def _leaders(self, recipes: list[Recipe]) -> list[Recipe]:
        """The best of each kernel."""
        kernels = dict.fromkeys(recipe.kernel for recipe in recipes)
        return [self._ranked(r for r in recipes if r.kernel == kernel)[0] for kernel in kernels]

    def _eligible(self, recipes: list[Recipe]) -> list[Recipe]:
        return [each for each in recipes if self._space.options.learner in (None, each.learner)]

    def _ranked(self, recipes: Iterable[Recipe]) -> list[Recipe]:
        """Best first. Of those that tie with the best, the smallest of the most robust leads."""
        recipes = list(dict.fromkeys(recipes))
        recipes = list(filter(self._faithful, recipes)) or recipes
        level = max(map(self.score, recipes), default=0) - _TIE
        tied = [recipe for recipe in recipes if self.score(recipe) >= level]
        robustness = self._validator.robustness(tied) if len(tied) > 1 else {}
        enough = max(robustness.values(), default=0) - _ROBUSTNESS_TIE

        def order(recipe: Recipe) -> tuple[float, float, int, float]:
            score, robust = self.score(recipe), robustness.get(recipe, enough)
            return -min(score, level), -min(robust, enough), self._size(recipe), -score

        return sorted(recipes, key=order)

    def _size(self, recipe: Recipe) -> int:
        return self._space.shape(recipe).table_bytes

    def _faithful(self, recipe: Recipe) -> bool:
        if recipe.bits == 16 or self._space.options.bits is not None:
            return True
        return self._validator.predictions(recipe).fidelity >= FIDELITY

    def _narrowed(self, recipe: Recipe) -> tuple[list[Recipe], str | None]:
        """The 8-bit twin, if it is as accurate and surely faithful; or perhaps why it is not."""
        # Repeated folds test the same rows again, which makes nothing surer.
        n_rows = min(len(self._validator.predictions(recipe)), len(self._space.rows.originals))
        narrow = replace(recipe, bits=8)
        if self._space.options.bits or recipe == narrow or _least_share(n_rows, n_rows) < FIDELITY:
            return [], None
        if not (self._space.allows(narrow) and self._validator.validate("Trying 8 bits", [narrow])):
            return [], None
        faithful = self._validator.predictions(narrow).faithful
        strayed = math.ceil((~faithful).sum() * n_rows / len(faithful))
        if _least_share(n_rows - strayed, n_rows) < FIDELITY:
            return [], (
                f"Keeping 16 bits: at 8, {strayed:,} of {n_rows:,} answers differed from "
                f"the float model's, too many to be sure of {FIDELITY:.1%} fidelity"
            )
        return ([narrow] if self.score(narrow) >= self.score(recipe) - _TIE else []), None


def _solvable(recipes: list[Recipe]) -> tuple[list[Recipe], str | None]:
    """Those whose solver is installed, and what to say of the others."""
    needy = list(dict.fromkeys(each.learner for each in recipes if needs_cvxopt(each.learner)))
    if not needy or has_cvxopt():
        return recipes, None
    return [each for each in recipes if each.learner not in needy], (
        f"The package cvxopt is not installed, so the search went on without {', '.join(needy)}. "
        "Install it with `pip install cvxopt`"
    )


def _least_share(successes: int, trials: int) -> float:
    """Clopper and Pearson's lower bound, at 99% confidence."""
    return float(beta.ppf(0.01, successes, trials - successes + 1))
