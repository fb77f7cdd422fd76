openapi: 3.0.3
info:
  title: Parcels and their delivery
  version: "1"
paths:
  /parcels/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: trackParcel
      summary: Track a parcel
      responses:
        "200": {description: Where the parcel is}
    delete:
      operationId: cancelParcel
      summary: Cancel the delivery of a parcel
      responses:
        "204": {description: Cancelled}
