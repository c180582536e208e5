openapi: 3.1.0
info: { title: Stations, version: "1" }
paths:
  /stations:
    get:
      operationId: findStations
      description: Find docking stations by their names.
      tags: [stations]
      parameters:
        - name: names
          in: query
          description: The names to look for
          required: true
          style: pipeDelimited
          explode: false
          schema: { type: array, items: { type: string } }
      responses: { "200": { description: The stations } }
    post:
      operationId: openStation
      description: Open a new docking station.
      tags: [stations]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties: { name: { type: string, description: What it is called } }
      responses: { "200": { description: It is open } }
