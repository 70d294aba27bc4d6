"""The methods of `Model` that change the bins of one feature."""

from collections.abc import Iterable
from typing import Self

from woesql.model.base import ModelBase
from woesql.readers.locations import Data
lazy from woesql.training import editing


class EditingMethods(ModelBase):
    def merge_bins(
        self, feature: str, bins: Iterable[object], data: Data = None, *, note: str | None = None, holdout: Data = None
    ) -> Self:
        """Merge bins of one feature by adding their counts, and store the result as a rule.

        Ranges and ordinal groups must be neighbours, and two-way bins must form a rectangle. The missing bin can join
        any bin.

        Args:
            feature: The name of the feature.
            bins: At least two bins, each as its label in `table` or as a value that it holds.
            data: The training rows, on which a scorecard's points are fitted again. Without them, the result has no
                points.
            note: The reason for the edit, which `diff` and the report show. None keeps the feature's note.
            holdout: The hold-out, if it was a second data set. A hold-out that the model stores is used by default.

        Returns:
            A new model in which only `feature` has other bins.

        Raises:
            InputError: The bins do not exist or cannot be merged, the model has no counts, has segments or has
                points alone, or `data` is not the training data.
            QueryError: The database rejected a query.

        Example:
            >>> merged = model.merge_bins("age", ["[25, 35)", "[35, 50)"], note="One policy band")
            >>> list(merged.table("age")["bin"])
            ['missing', '(-inf, 25)', '[25, 50)', '[50, inf)']
        """
        return type(self)(editing.merge_bins(self.spec, feature, bins, data, note=note, holdout=holdout))

    def set_cuts(
        self, feature: str, cuts: Iterable[float], data: Data, *, note: str | None = None, holdout: Data = None
    ) -> Self:
        """Replace the cuts of one numeric feature, count its bins again, and store the result as a rule.

        A scorecard keeps its features and options, and its points are fitted again.

        Args:
            feature: The name of the feature.
            cuts: The bounds between the ranges, in ascending order.
            data: The rows that the model was fitted on, including those of a hold-out that it stores.
            note: The reason for the edit, which `diff` and the report show. None keeps the feature's note.
            holdout: The hold-out, if it was a second data set. A hold-out that the model stores is used by default.

        Returns:
            A new model in which only `feature` has other bins.

        Raises:
            InputError: The feature is not numeric, the cuts do not increase, the model has segments or has points
                alone, or `data` is not the training data.
            QueryError: The database rejected a query.

        Example:
            >>> edited = model.set_cuts("age", [25, 40], "loans.csv")
            >>> list(edited.table("age")["bin"])
            ['missing', '(-inf, 25)', '[25, 40)', '[40, inf)']
        """
        return type(self)(editing.set_cuts(self.spec, feature, cuts, data, note=note, holdout=holdout))

    def set_groups(
        self,
        feature: str,
        groups: Iterable[Iterable[object]],
        data: Data,
        *,
        note: str | None = None,
        holdout: Data = None,
    ) -> Self:
        """Replace the groups of one categorical feature, count its bins again, and store the result as a rule.

        A scorecard keeps its features and options, and its points are fitted again.

        Args:
            feature: The name of the feature.
            groups: The categories of each bin. Categories that are not listed are grouped as `fit` groups them.
            data: The rows that the model was fitted on, including those of a hold-out that it stores.
            note: The reason for the edit, which `diff` and the report show. None keeps the feature's note.
            holdout: The hold-out, if it was a second data set. A hold-out that the model stores is used by default.

        Returns:
            A new model in which only `feature` has other bins.

        Raises:
            InputError: The feature is not categorical, a category is listed twice, the model has segments or has
                points alone, or `data` is not the training data.
            QueryError: The database rejected a query.

        Example:
            >>> edited = model.set_groups("housing", [["Mortgage", "Own"]], "loans.csv")
            >>> edited.table("housing")["bin"][1]
            'Mortgage, Own'
        """
        return type(self)(editing.set_groups(self.spec, feature, groups, data, note=note, holdout=holdout))
