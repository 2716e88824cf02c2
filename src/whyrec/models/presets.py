"""`preset=paper`: a model's settings as its paper has them."""

from typing import Any, ClassVar, Literal

from pydantic import model_validator

from whyrec.models.base import Settings


class PresetSettings(Settings):
    paper: ClassVar[dict[str, object]]

    preset: Literal["default", "paper"] = "default"
    """`paper` gives the value in the model's paper to every setting that is not set."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("preset") == "paper":
            return {name: v for name, v in cls.paper.items() if name in cls.model_fields} | given
        return given
