"""A pydantic model as a route's query, for the routes that every shopper's page calls.

FastAPI can do this itself, but it inspects the type of every field again for each request, which
takes about half as long as making a list.
"""

from typing import Any, Generic, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

ModelT = TypeVar("ModelT", bound=BaseModel)


class QueryReader(Generic[ModelT]):
    def __init__(self, model: type[ModelT]) -> None:
        self._model = model
        schema = model.model_json_schema()
        self._repeatable = {
            name
            for name, field in schema["properties"].items()
            if any(each.get("type") == "array" for each in field.get("anyOf", [field]))
        }
        self.openapi: dict[str, Any] = {
            "parameters": [
                {
                    "name": name,
                    "in": "query",
                    "required": name in schema.get("required", ()),
                    "description": field.get("description", ""),
                    "schema": field,
                }
                for name, field in schema["properties"].items()
            ]
        }
        """For the route's `openapi_extra`."""

    def read(self, request: Request) -> ModelT:
        given: dict[str, Any] = {}
        for name, value in request.query_params.multi_items():
            if name in self._repeatable:
                given.setdefault(name, []).append(value)
            else:
                given[name] = value
        try:
            return self._model.model_validate(given)
        except ValidationError as error:
            problems = [{**each, "loc": ("query", *each["loc"])} for each in error.errors()]
            raise RequestValidationError(problems) from None
