"""The method of `Model` that writes a dbt project."""

from typing import Any

from woesql.common.files import PathLike
from woesql.model.base import ModelBase, Names, normalize_names
lazy from woesql.dbt.project import generate_project
lazy from woesql.dbt.sync import SyncResult


class DbtMethods(ModelBase):
    def to_dbt(
        self,
        project: PathLike,
        ref: str | None = None,
        *,
        source: str | None = None,
        dialect: Names = None,
        keep: Names = None,
        tags: Names = None,
        unique_key: Names = None,
        dbt_target: str | None = None,
        check: bool = False,
        force: bool = False,
        **options: Any,
    ) -> SyncResult:
        """Write dbt models, macros, a seed, documentation and tests into a dbt project.

        The project remembers the options, so a later call needs only those that change. To clear an option, pass `()`
        for a list and `None` for one of `options`.

        Args:
            project: The directory of a dbt project. A new or empty directory becomes a dbt package.
            ref: The name of the dbt model to read. The first call needs either `ref` or `source`.
            source: The dbt source to read, as `"source_name.table_name"`.
            dialect: The SQL dialect, or one dialect for each type of dbt target. By default, the dialects are those of
                the adapters in the project's profile.
            keep: The input columns to copy to the WoE, bin and score models.
            tags: The dbt tags of the generated models.
            unique_key: The columns that identify an input row. They are kept, and tested for uniqueness.
            dbt_target: The target in the profile that supplies the dialect and the types of the kept columns.
            check: Whether to only report which files are out of date, without writing any.
            force: Whether to overwrite files that were edited, that woesql did not write, or that belong to another
                model.
            **options: `prefix` starts every generated name. `materialized` is `view`, `table`, `incremental` or
                `ephemeral`. `reasons` is the number of reason codes, 3 by default. `date` groups the monitoring models
                by the period `by`, a day by default; without `date`, `by` is a column. `labelled_ref` names another
                dbt model that has the target column. `iv=False` omits the models that need that column, and
                `performance=False` only the performance model. `version` writes this model as that dbt model version,
                `latest_version` chooses the version that an unpinned `ref` reads, and `drop_version` removes one.

        Returns:
            The files that were written and removed or, with `check`, those that would be.

        Raises:
            InputError: An option is invalid, `project` is neither a dbt project nor empty, a generated name is already
                in use, or an edited file or another model's file would be overwritten without `force`.

        Example:
            >>> sync_result = scorecard.to_dbt("dbt", ref="stg_loans", keep="id", dialect="duckdb")
        """
        lists = {"dialects": dialect, "keep": keep, "tags": tags, "unique_key": unique_key}
        options |= {name: normalize_names(names) for name, names in lists.items() if names is not None}
        if ref or source:
            options |= {"ref": ref, "source": source}
        return generate_project(self.spec, project, options, dbt_target=dbt_target, check=check, force=force)
