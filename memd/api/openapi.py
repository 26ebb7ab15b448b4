"""The OpenAPI description, made from the same types that check each request."""

import inspect
from typing import Any

import msgspec
from aiohttp import web

import memctl
from memd.api.handling import json_reply
from memd.api.routes import ROUTES, Route


class Cause(msgspec.Struct):
    """`code` is invalid, too_large, not_found, conflict, unavailable or failed."""

    code: str
    message: str


class Failure(msgspec.Struct):
    """The body of every reply with a status of 400 or more."""

    error: Cause


async def serve_description(_request: web.Request) -> web.Response:
    """Answer `GET /v1/openapi.json`."""
    return json_reply(describe())


def describe() -> dict[str, Any]:
    """The description of every route."""
    kinds = [Failure, *(kind for route in ROUTES for kind in (route.request, route.reply))]
    _, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES:
        operation = _operation(route, schemas[route.request.__name__])
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "memd", "version": memctl.__version__},
        "paths": paths,
        "components": {"schemas": schemas},
    }


def _operation(route: Route, request: dict[str, Any]) -> dict[str, Any]:
    in_path = [name for name in request["properties"] if f"{{{name}}}" in route.path]
    operation: dict[str, Any] = {
        "operationId": route.operation.__name__,
        "summary": inspect.getdoc(route.operation),
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name in request["required"],
                "schema": schema,
            }
            for name, schema in request["properties"].items()
            if name in in_path or not route.has_body
        ],
        "responses": {
            str(route.status): _response("The result", route.reply),
            "default": _response("A failure", Failure),
        },
    }
    if route.status == 201 and "duplicate" in route.reply.__struct_fields__:
        operation["responses"]["200"] = _response("It was there already", route.reply)
    if route.has_body:
        body = request | {"required": [name for name in request["required"] if name not in in_path]}
        operation["requestBody"] = {"content": {"application/json": {"schema": body}}}
    return operation


def _response(description: str, kind: type) -> dict[str, Any]:
    schema = {"$ref": f"#/components/schemas/{kind.__name__}"}
    return {"description": description, "content": {"application/json": {"schema": schema}}}
