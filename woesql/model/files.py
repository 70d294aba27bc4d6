"""The methods of `Model` that write it to a file."""

from woesql.common.files import PathLike, write_text
from woesql.model.base import ModelBase
from woesql.schema import model_file, rules_file
lazy from woesql.formats.pmml.export import serialize_pmml


class FileMethods(ModelBase):
    def to_rules(self, path: PathLike | None = None) -> str:
        """Export the bins as TOML rules, which can be edited and passed to `fit`.

        Args:
            path: A file to write the rules to. None writes no file.

        Returns:
            The TOML text.

        Raises:
            InputError: `path` cannot be written, or is an existing data, database or JSON file.

        Example:
            >>> rules_text = model.to_rules("approved.toml")
        """
        text = rules_file.serialize_rules(self.spec)
        if path is not None:
            write_text(path, text)
        return text

    def to_pmml(self, path: PathLike | None = None, *, reasons: int = 3) -> str:
        """Export a scorecard as PMML 4.4, for a decision engine.

        Args:
            path: A file to write the document to. None writes no file.
            reasons: The number of reason outputs, from 0 to 10.

        Returns:
            The XML text. Its outputs are `score` and, where they apply, `probability`, `segment`, `band` and
            `reason_1` to `reason_<n>`.

        Raises:
            InputError: The model is not a scorecard, it has a name or a category that PMML cannot hold, or `path`
                cannot be written.

        Example:
            >>> pmml_text = scorecard.to_pmml("card.pmml")
        """
        text = serialize_pmml(self.spec, reasons)
        if path is not None:
            write_text(path, text)
        return text

    def save(self, path: PathLike) -> None:
        """Write the model to a JSON file, which `load` reads.

        Args:
            path: The output file. An existing model file is replaced atomically.

        Raises:
            InputError: `path` cannot be written, or is an existing data or database file.

        Example:
            >>> model.save("model.json")
        """
        write_text(path, model_file.serialize_model(self.spec))
