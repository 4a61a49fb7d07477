"""Real Rasa, which needs Python 3.10 and TensorFlow, and so runs in an environment of its own."""

from pydantic import PositiveInt

from niyet.models.families import FamilyParameters, FamilySpec
from niyet.models.families.rasa.environment import rasa_version


class RasaParameters(FamilyParameters):
    config: str | None = None  #: Your `config.yml`; null is the pipeline of `rasa-diet`.
    epochs: PositiveInt | None = None  #: Replaces that of its DIETClassifier.
    entity_recognition: bool | None = None  #: Replaces that of its DIETClassifier.


FAMILY = FamilySpec(
    f"{__name__}.model:RasaPipeline",
    RasaParameters,
    version=1,
    seconds_per_row=0.002,
    usual_epochs=100,
    engine_version=rasa_version,
)
