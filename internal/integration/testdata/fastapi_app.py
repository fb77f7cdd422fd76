"""An app that answers with what FastAPI made of each request. It prints its address once it listens."""

import socket
from typing import Annotated, Literal

import uvicorn
from fastapi import FastAPI, Form, Header, HTTPException, Query, UploadFile
from pydantic import BaseModel, Field

app = FastAPI(generate_unique_id_function=lambda route: route.name)


class Card(BaseModel):
    kind: Literal["card"]
    number: str


class Bank(BaseModel):
    kind: Literal["sepa"]
    iban: str


class Order(BaseModel):
    api_key: str = Field(description="Your API key.")
    payment: Card | Bank = Field(discriminator="kind")
    note: str | None = None
    parts: list["Order"] = []


@app.post("/orders")
def order(order: Order):
    if order.api_key != "right-key":
        raise HTTPException(401, f"unknown key {order.api_key}")
    return {"paid_by": type(order.payment).__name__, "note": order.note}


@app.get("/orders/{id}")
def show(id: int, tags: Annotated[list[str] | None, Query()] = None, x_version: Annotated[str, Header()] = "2"):
    if id == 404:
        raise HTTPException(404, "no such order")
    return {"id": id, "tags": tags, "version": x_version}


@app.post("/photos")
async def upload(title: Annotated[str, Form()], cover: UploadFile | None = None, more: list[UploadFile] | None = None):
    files = ([cover] if cover else []) + (more or [])
    return [title] + [f"{f.filename} {f.content_type} {(await f.read()).hex()}" for f in files]


listener = socket.create_server(("127.0.0.1", 0))
print("listening on 127.0.0.1:%d" % listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
