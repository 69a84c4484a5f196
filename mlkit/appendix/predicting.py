"""From a study's files to a file of predictions, or of a linear model's coefficients."""

from pathlib import Path

from mlkit import io
from mlkit.appendix.analysis.run import checked
from mlkit.appendix.provenance import Inputs
from mlkit.appendix.results import write_csv
from mlkit.errors import InputError
from mlkit.evaluation.cross_validation import planned
from mlkit.evaluation.predictor import Predictor
from mlkit.study.new_samples import like_training


def predict(
    study: str, new: Path | None, output: Path | None, coefficients: Path | None, model: str | None
) -> str:
    """Fit one model to a whole study, write what was asked for, and say what was written."""
    if (new is None) != (output is None) or not (new or coefficients):
        raise InputError("Give the new samples and -o FILE, or --coefficients FILE, or both.")
    for path in filter(None, [output, coefficients]):
        if path.exists() or not path.parent.is_dir() or output == coefficients:
            raise InputError(f"{path} exists already, or its folder does not. Name a new file.")
    inputs = Inputs.named(study)
    trained, plan = inputs.study(), inputs.plan
    name = checked(trained, plan.model_copy(update={"primary": model or plan.primary}), None)[0]
    if new:
        if isinstance(inputs.source, str):
            raise InputError("To predict new samples, give the study as a study.toml.")
        tables = io.read_new_samples(inputs.source, new, trained)
        like_training(trained, tables)  # to refuse them before the fit, and not after
    entry = planned(trained, [name], plan.folds, 1, plan.seed, integration=False)[1][name]
    predictor, said = Predictor(trained, entry), [f"Fitted {name} to {len(trained.y):,} samples."]
    if coefficients:
        table = predictor.coefficients()
        if depths := trained.nuisance.equalised:
            table.insert(1, "thin_to", table["table"].map(depths).astype("Int64"))
        write_csv(table, coefficients)
        said.append(f"Wrote its coefficients to {coefficients}.")
    if output:
        predictions = predictor.predict_table(tables).rename_axis("sample")
        write_csv(predictions, output)
        said.append(f"Wrote {len(predictions):,} predictions to {output}.")
    return " ".join(said + trained.nuisance.remarks())
