openapi: 3.0.3
info:
  title: OwlMux
  version: "1"
  license: {name: Apache-2.0}
  description: |
    The page and the command line use only this API. Any node takes any request, and forwards it to the Machine's owner if need be.

    Durations are seconds, whole but for a wait's and `retry_after`. A `PATCH` changes only the fields that it names. A request with an
    unknown field is refused, and a reply may gain fields. A request is safe to repeat if, and only if, it is a GET or a wait, or its
    refusal has `retry_after`. `docs/api.md` has the meaning of each error, and the frames of the WebSockets.
servers:
  - url: "{deployment}/api/v1"
    variables:
      deployment: {default: "http://127.0.0.1:8080", description: "The Deployment's URL, with its path if it has one."}
security:
  - key: []
  - device: []
tags:
  - name: deployment
  - name: machines
  - name: credentials
    description: The SSH keys that the server logs in with.
  - name: sessions
  - name: access
    description: Devices, links and attachments are listed for their own key, and for an admin.
  - name: sockets
    description: WebSockets, which authenticate in their first frames.

paths:
  /openapi.yaml:
    get:
      tags: [deployment]
      operationId: getDescription
      summary: Get this description
      responses:
        "200": {description: This file., content: {application/yaml: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /deployment:
    get:
      tags: [deployment]
      operationId: getDeployment
      summary: Describe the server
      responses:
        "200": {description: The Deployment., content: {application/json: {schema: {$ref: "#/components/schemas/Deployment"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /doctor:
    get:
      tags: [deployment]
      operationId: examineNode
      summary: Check the node that answers
      description: It takes an admin of all Machines, and answers also while the database is away.
      responses:
        "200": {$ref: "#/components/responses/Checks"}
        default: {$ref: "#/components/responses/Problem"}
  /nodes:
    get:
      tags: [deployment]
      operationId: listNodes
      summary: List the nodes
      responses:
        "200": {description: The nodes., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Node"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /nodes/{node}/drain:
    parameters: [{$ref: "#/components/parameters/Node"}]
    post:
      tags: [deployment]
      operationId: drainNode
      summary: Move a node's Machines to the others
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "202": {description: The node. It is done when `machines` is 0., content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /nodes/{node}/fence:
    parameters: [{$ref: "#/components/parameters/Node"}]
    post:
      tags: [deployment]
      operationId: fenceNode
      summary: Refuse a node any further lease
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "202": {description: The node. It is done when `machines` is 0., content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /limits:
    get:
      tags: [deployment]
      operationId: getLimits
      summary: Get the Deployment's limits
      responses:
        "200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      tags: [deployment]
      operationId: setLimits
      summary: Change the Deployment's limits
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}}
      responses:
        "200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines:
    get:
      tags: [machines]
      operationId: listMachines
      summary: List the Machines in the key's scope
      responses:
        "200": {description: The Machines., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Machine"}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      tags: [machines]
      operationId: addMachine
      summary: Add a Machine
      parameters:
        - {$ref: "#/components/parameters/Server"}
        - {$ref: "#/components/parameters/RequestId"}
        - {$ref: "#/components/parameters/Reason"}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewMachine"}}}}
      responses:
        "201": {description: How to enroll it., content: {application/json: {schema: {$ref: "#/components/schemas/Invitation"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    patch:
      tags: [machines]
      operationId: editMachine
      summary: "Rename a Machine, or set its limit"
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/MachineEdit"}}}}
      responses:
        "200": {description: The Machine., content: {application/json: {schema: {$ref: "#/components/schemas/Machine"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [machines]
      operationId: removeMachine
      summary: Forget a Machine
      description: tmux is untouched.
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "202": {$ref: "#/components/responses/Pending"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/disable:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    post:
      tags: [machines]
      operationId: disableMachine
      summary: End all access to a Machine until it is enabled
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "202": {$ref: "#/components/responses/Pending"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/enable:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    post:
      tags: [machines]
      operationId: enableMachine
      summary: Let a disabled Machine's relay back in
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/reenroll:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    post:
      tags: [machines]
      operationId: reenrollMachine
      summary: "Lock out a Machine's relay, and issue a new token"
      parameters:
        - {$ref: "#/components/parameters/Server"}
        - {$ref: "#/components/parameters/RequestId"}
        - {$ref: "#/components/parameters/Reason"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Login"}}}}
      responses:
        "201": {description: How to enroll it., content: {application/json: {schema: {$ref: "#/components/schemas/Invitation"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/token:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    post:
      tags: [machines]
      operationId: reissueToken
      summary: Replace a Machine's token
      description: "`conflict` if it has finished enrolling."
      parameters:
        - {$ref: "#/components/parameters/Server"}
        - {$ref: "#/components/parameters/RequestId"}
        - {$ref: "#/components/parameters/Reason"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Login"}}}}
      responses:
        "201": {description: How to enroll it., content: {application/json: {schema: {$ref: "#/components/schemas/Invitation"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/rebind:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    post:
      tags: [machines]
      operationId: rebindMachine
      summary: Give a Machine another credential
      description: It answers once that credential has logged in.
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Rebinding"}}}}
      responses:
        "202": {$ref: "#/components/responses/Pending"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/doctor:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    get:
      tags: [machines]
      operationId: examineMachine
      summary: Check a connected Machine
      description: It logs in anew.
      responses:
        "200": {$ref: "#/components/responses/Checks"}
        default: {$ref: "#/components/responses/Problem"}
  /credentials:
    get:
      tags: [credentials]
      operationId: listCredentials
      summary: List the credentials
      responses:
        "200": {description: The credentials., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Credential"}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      tags: [credentials]
      operationId: addCredential
      summary: Generate a credential
      description: "With `default`, this resets the default."
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/CredentialSpec"}}}}
      responses:
        "201": {description: The credential., content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /credentials/{credential}:
    parameters: [{$ref: "#/components/parameters/Credential"}]
    patch:
      tags: [credentials]
      operationId: editCredential
      summary: "Rename a credential, or make it the default"
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/CredentialSpec"}}}}
      responses:
        "200": {description: The credential., content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [credentials]
      operationId: retireCredential
      summary: Destroy a credential
      description: "`conflict` while it is the default or in use."
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /credentials/{credential}/rotate:
    parameters: [{$ref: "#/components/parameters/Credential"}]
    post:
      tags: [credentials]
      operationId: rotateCredential
      summary: Begin to replace a credential
      description: "Then rebind each of its Machines, and delete it."
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Rotation"}}}}
      responses:
        "200": {description: "Its replacement, the same one each time.", content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/sessions:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    get:
      tags: [sessions]
      operationId: listSessions
      summary: List a Machine's sessions
      responses:
        "200": {description: The sessions., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Session"}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      tags: [sessions]
      operationId: newSession
      summary: Create a session
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewSession"}}}}
      responses:
        "201": {description: The session., content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/overview:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    get:
      tags: [sessions]
      operationId: getOverview
      summary: Say which of a Machine's sessions need a person
      description: "One reading serves all callers for a second. It takes one tmux process, and one more for each 200 panes that have had output."
      responses:
        "200": {description: The overview., content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/capture:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    get:
      tags: [sessions]
      operationId: capturePane
      summary: Read a pane's text
      parameters:
        - {$ref: "#/components/parameters/Target"}
        - {$ref: "#/components/parameters/Format"}
        - {name: history, in: query, schema: {type: integer, default: 0}, description: How many rows above the screen to include.}
      responses:
        "200": {$ref: "#/components/responses/Capture"}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/transcript:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    get:
      tags: [sessions]
      operationId: getTranscript
      summary: "Read a pane's whole history, with wrapped lines joined"
      parameters: [{$ref: "#/components/parameters/Target"}, {$ref: "#/components/parameters/Format"}]
      responses:
        "200": {$ref: "#/components/responses/Capture"}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/history:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    get:
      tags: [sessions]
      operationId: getHistory
      summary: "Read part of a pane, with its styles"
      description: "tmux serves nobody else while it reads, so read a long history in parts. Output moves the rows, so let the parts overlap."
      parameters:
        - {name: session, in: query, required: true, schema: {$ref: "#/components/schemas/SessionId"}, description: The pane's session.}
        - {name: server, in: query, required: true, schema: {type: string}, description: "The session's `server`. If that is not the running tmux, the answer is `replaced`."}
        - {name: pane, in: query, required: true, schema: {$ref: "#/components/schemas/PaneId"}, description: The pane.}
        - {name: rows, in: query, required: true, schema: {type: integer}, description: "Read from this many rows above the screen, to the screen's end."}
        - {name: skip, in: query, schema: {type: integer, default: 0}, description: "Above 0, leave out the screen and this many of the newest rows."}
      responses:
        "200": {description: The lines., content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/send:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    post:
      tags: [sessions]
      operationId: sendKeys
      summary: Type into a pane
      parameters:
        - {$ref: "#/components/parameters/Target"}
        - {name: take_over, in: query, schema: {type: boolean, default: false}, description: "Take control from the writer. Without it, `control_held` while there is one."}
        - {$ref: "#/components/parameters/RequestId"}
        - {$ref: "#/components/parameters/Reason"}
      requestBody: {description: "The bytes to type, up to 1 MiB.", content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/wait:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    post:
      tags: [sessions]
      operationId: waitForPane
      summary: "Wait for a pattern in a pane, or for quiet"
      description: "A wait changes nothing, so it is safe to repeat after any error."
      parameters: [{$ref: "#/components/parameters/RequestId"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/WaitRequest"}}}}
      responses:
        "200": {description: What happened., content: {application/json: {schema: {$ref: "#/components/schemas/WaitResult"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /me:
    get:
      tags: [access]
      operationId: getMe
      summary: Describe the caller
      responses:
        "200": {description: The caller., content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /keys:
    get:
      tags: [access]
      operationId: listKeys
      summary: List the named keys
      responses:
        "200": {description: The keys., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Key"}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      tags: [access]
      operationId: addKey
      summary: Make a key
      description: It needs `name` and `role`.
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/KeySpec"}}}}
      responses:
        "201": {description: "The key, with its secret.", content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /keys/{key}:
    parameters: [{$ref: "#/components/parameters/Key"}]
    patch:
      tags: [access]
      operationId: changeKey
      summary: Change a key
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/KeySpec"}}}}
      responses:
        "200": {description: The key., content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [access]
      operationId: revokeKey
      summary: "Delete a key, and end its attachments, devices and links"
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "202": {$ref: "#/components/responses/Pending"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /keys/{key}/replace:
    parameters: [{$ref: "#/components/parameters/Key"}]
    post:
      tags: [access]
      operationId: replaceKey
      summary: "Give a key a new secret, and end its attachments, devices and links"
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "201": {description: "The key, with its new secret.", content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /devices:
    get:
      tags: [access]
      operationId: listDevices
      summary: List the browsers that stay signed in
      responses:
        "200": {description: The devices., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Device"}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      tags: [access]
      operationId: addDevice
      summary: Remember a browser
      description: The Bearer is a key or a pairing code.
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewDevice"}}}}
      responses:
        "201": {description: "The device, with its proof. Its other half comes as a cookie.", content: {application/json: {schema: {$ref: "#/components/schemas/DeviceLogin"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /devices/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    delete:
      tags: [access]
      operationId: signOut
      summary: "Sign a device out, or withdraw a pairing"
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "202": {$ref: "#/components/responses/Pending"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /pairings:
    post:
      tags: [access]
      operationId: addPairing
      summary: Make a one-use code that signs a device in
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "201": {description: The code., content: {application/json: {schema: {$ref: "#/components/schemas/Pairing"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /machines/{machine}/links:
    parameters: [{$ref: "#/components/parameters/Machine"}]
    post:
      tags: [access]
      operationId: addLink
      summary: Share a session to watch
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewLink"}}}}
      responses:
        "201": {description: "The link, with its token.", content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /links:
    get:
      tags: [access]
      operationId: listLinks
      summary: List the links
      responses:
        "200": {description: The links., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Link"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /links/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    delete:
      tags: [access]
      operationId: revokeLink
      summary: End a link
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "202": {$ref: "#/components/responses/Pending"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /attachments:
    get:
      tags: [access]
      operationId: listAttachments
      summary: List who is attached
      responses:
        "200": {description: The open attachments., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Attachment"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /attachments/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    delete:
      tags: [access]
      operationId: endAttachment
      summary: "End an attachment, and not its session"
      parameters: [{$ref: "#/components/parameters/RequestId"}, {$ref: "#/components/parameters/Reason"}]
      responses:
        "202": {$ref: "#/components/responses/Pending"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
  /audit:
    get:
      tags: [access]
      operationId: listAudit
      summary: List who did what
      description: "Any other parameter is refused, and so is one that is given twice."
      parameters:
        - {name: actor, in: query, schema: {type: string}, description: Only this actor.}
        - {name: action, in: query, schema: {type: string}, description: "An action such as `key.add`, or a topic such as `key`."}
        - {name: machine, in: query, schema: {type: string}, description: "A Machine's id, or a name that it has or had."}
        - {name: since, in: query, schema: {type: string, format: date-time}, description: Nothing earlier.}
        - {name: until, in: query, schema: {type: string, format: date-time}, description: Only what is earlier.}
        - {name: before, in: query, schema: {type: integer, format: int64}, description: The last `id` of the previous page.}
        - {name: limit, in: query, schema: {type: integer, default: 100, maximum: 1000}, description: How many entries.}
      responses:
        "200": {description: "Newest first, in the order of their ids, or with `until` of their times.", content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /attach:
    get:
      tags: [sockets]
      operationId: attach
      summary: "Watch a session, or work in it"
      description: "See \"Attachments\" in `docs/api.md`."
      security: []
      responses:
        "101": {$ref: "#/components/responses/Socket"}
        default: {$ref: "#/components/responses/Problem"}
  /proxy:
    get:
      tags: [sockets]
      operationId: proxy
      summary: Reach a Machine's sshd
      description: "See \"The proxy\" in `docs/api.md`."
      security: []
      responses:
        "101": {$ref: "#/components/responses/Socket"}
        default: {$ref: "#/components/responses/Problem"}
  /relay/enroll:
    get:
      tags: [sockets]
      operationId: enrollRelay
      summary: Enroll a relay
      description: "Only for `owlmux-relay`, with the subprotocol `owlmux-relay.1`."
      security: []
      responses:
        "101": {$ref: "#/components/responses/Socket"}
        default: {$ref: "#/components/responses/Problem"}
  /relay/tunnel:
    get:
      tags: [sockets]
      operationId: connectRelay
      summary: Carry a relay's tunnel
      description: "Only for `owlmux-relay`, with the subprotocol `owlmux-relay.1`."
      security: []
      responses:
        "101": {$ref: "#/components/responses/Socket"}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: A key, whose role decides what it may do. A link's token is used like one, and may only ask `/me` and attach to its session.
    device:
      type: apiKey
      in: header
      name: Authorization
      description: A remembered browser sends `Device PROOF`, and its cookie.

  parameters:
    Machine: {name: machine, in: path, required: true, schema: {type: string}, description: A Machine's name or id.}
    Node: {name: node, in: path, required: true, schema: {type: string}, description: A node's name or id.}
    Credential: {name: credential, in: path, required: true, schema: {type: string}, description: A credential's name or id.}
    Key: {name: key, in: path, required: true, schema: {type: string}, description: "A key's name or id, and never its secret."}
    Id: {name: id, in: path, required: true, schema: {type: string, format: uuid}}
    Target: {name: target, in: query, required: true, schema: {type: string}, description: "A pane's id, or a session's name or id, which means its active pane."}
    Format: {name: format, in: query, schema: {type: string, enum: [json, text], default: json}, description: "`text` gives only the text, as `text/plain`."}
    Server: {name: server, in: query, schema: {type: string}, description: "The URL for the invitation's commands to name, if there is no `--public-url`. With neither, they are left out."}
    Reason: {name: Reason, in: header, schema: {type: string}, description: "Why, for the audit. Percent-encoded."}
    RequestId:
      name: Request-Id
      in: header
      schema: {type: string, format: uuid}
      description: For ten minutes no node takes this id again, and answers `operation_ambiguous`, unless the first was refused with a `retry_after`.

  responses:
    Done: {description: Done.}
    Socket: {description: A WebSocket.}
    Pending:
      description: It is stored, and a node has yet to confirm that the access has ended.
      content: {application/json: {schema: {$ref: "#/components/schemas/Pending"}}}
    Capture:
      description: The text.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Capture"}}
        text/plain: {schema: {type: string}}
    Checks:
      description: The checks. A fault is still status 200, and the links after it are left out.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Check"}}}}
    Problem:
      description: A refusal or a failure.
      headers:
        Retry-After: {schema: {type: integer}, description: "`retry_after`, rounded up."}
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    SessionId: {type: string, pattern: '^\$\d+$', example: $3}
    WindowId: {type: string, pattern: '^@\d+$', example: "@2"}
    PaneId: {type: string, pattern: '^%\d+$', example: "%5"}
    Code:
      type: string
      description: "`docs/api.md` gives each one's meaning and status."
      enum: [
        unauthenticated, forbidden, rate_limited, limit_reached, revoked, invalid, too_large, not_found, conflict, disabled, proxy_only,
        control_held, not_writer, ended, replaced, detached, unreachable, temporarily_unavailable, owner_unreachable, operation_ambiguous,
        sshd_down, ssh_denied, host_key_changed, tmux_missing, tmux_too_old, tmux_denied, tmux_incompatible, tmux_failed,
        sftp_missing, transfer_failed, cancelled, internal]
    Problem:
      type: object
      description: "A `cause` is the code that `rate_limited` stands in for, and says that waiting will not help."
      required: [code, message]
      properties:
        code: {$ref: "#/components/schemas/Code"}
        message: {type: string, description: The cause and the next step.}
        retry_after: {type: number, description: "Nothing was done, and it may work after this long."}
        cause: {$ref: "#/components/schemas/Code"}
    Pending:
      type: object
      required: [pending_on]
      properties:
        pending_on: {type: string, description: The node.}
    Deployment:
      type: object
      required: [id, version, url]
      properties:
        id: {type: string, format: uuid}
        version: {type: string}
        url: {type: string, description: "`--public-url`, or empty. On the loopback port of a node with TLS, it is then the HTTPS address."}
    Node:
      type: object
      required: [id, name, state, machines, withdrawals, peer_address, version, started_at]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        state: {type: string, enum: [serving, draining, drained, fenced, expired], description: "See \"Membership\" in `docs/operations.md`."}
        machines: {type: integer, description: How many it owns.}
        withdrawals: {type: integer, description: How many Machines name it in `pending_on`.}
        peer_address: {type: string}
        version: {type: string}
        started_at: {type: string, format: date-time}
    Check:
      type: object
      required: [link, status, finding]
      properties:
        link: {type: string, description: "A part of the chain, such as `database` or `sshd`. `docs/doctor.md` has them all."}
        status: {type: string, enum: [ok, warning, fault, not_checked]}
        machines: {type: array, items: {type: string}, description: Those of which it is true.}
        finding: {type: string}
        fix: {type: string}
        code: {$ref: "#/components/schemas/Code"}
    Limits:
      type: object
      properties:
        per_key: {type: integer, format: int64, description: Attachments of one key.}
        per_machine: {type: integer, format: int64, description: Attachments of one Machine.}
        idle_timeout: {type: integer, format: int64, description: 0 is none.}
        max_duration: {type: integer, format: int64, description: 0 is none.}
        audit_retention: {type: integer, format: int64, description: "At least a day, or 0 for ever."}
    Machine:
      type: object
      required: [id, name, user, state, online, owner, epoch, enrolled, credential, proxy_only, max_attachments]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        user: {type: string}
        state: {type: string, enum: [pending, verifying, active, disabled], description: "`pending` until its token is used, and then `verifying` until the SSH login is proved."}
        online: {type: boolean}
        owner: {type: string, description: "The owning node's name, or empty while it is offline."}
        epoch: {type: integer, format: int64}
        enrolled: {type: boolean, description: "It is active, or will be once it is enabled."}
        credential: {type: string, description: "A name, or empty if it is proxy-only."}
        proxy_only: {type: boolean}
        max_attachments: {type: integer, format: int64, description: 0 is the Deployment's limit.}
        pending_on: {type: string, description: "A node that has yet to confirm that access was taken back, so that open tabs may still work."}
    NewMachine:
      type: object
      required: [name]
      properties:
        name: {type: string}
        user: {type: string, description: The account. Only a proxy-only Machine needs none.}
        tmux_socket: {type: string, description: The path of tmux's socket.}
        tmux: {type: string, description: The path of tmux.}
        credential: {type: string, description: If not the default.}
        proxy_only: {type: boolean}
    MachineEdit:
      type: object
      properties:
        name: {type: string}
        max_attachments: {type: integer, format: int64, description: 0 is the Deployment's limit.}
    Login:
      type: object
      description: Changes how the server logs in. Each field is only for an admin of all Machines.
      properties:
        user: {type: string}
        credential: {type: string}
        proxy_only: {type: boolean}
    Rebinding:
      type: object
      required: [credential]
      properties:
        credential: {type: string}
    Invitation:
      type: object
      required: [id, name, token, authorized_key, expires_at]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        token: {type: string, description: It works once.}
        authorized_key: {type: string, description: "The line for the account's `authorized_keys`, or empty if it is proxy-only."}
        expires_at: {type: string, format: date-time}
        command: {type: string, description: The line to paste on the Machine.}
        manual_command: {type: string, description: The line for a Machine that has the relay already.}
        disabled: {type: boolean, description: The token works only once the Machine is enabled.}
        pending_on: {type: string, description: "A node that has yet to confirm that access was taken back, so that open tabs may still work."}
    Credential:
      type: object
      required: [id, name, default, fingerprint, authorized_key, machines, created_at]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        default: {type: boolean}
        fingerprint: {type: string}
        authorized_key: {type: string}
        machines: {type: integer, description: How many use it.}
        replaced_by: {type: string, description: "Its replacement, during a rotation."}
        created_at: {type: string, format: date-time}
    CredentialSpec:
      type: object
      properties:
        name: {type: string}
        default: {type: boolean, description: True makes it the default. The default cannot be made false.}
    Rotation:
      type: object
      properties:
        name: {type: string, description: The replacement's.}
    Session:
      type: object
      required: [id, server, name, windows, attached, activity, command, pane]
      properties:
        id: {$ref: "#/components/schemas/SessionId"}
        server: {type: string, description: "One run of the tmux server. Ids repeat after a restart, so the two together identify a session."}
        name: {type: string}
        windows: {type: integer}
        attached: {type: integer, description: How many native tmux clients it has.}
        activity: {type: string, format: date-time}
        command: {type: string, description: What the active pane runs.}
        pane: {$ref: "#/components/schemas/PaneId"}
    NewSession:
      type: object
      description: "tmux expands no format in the name, the directory or the command."
      properties:
        name: {type: string}
        cols: {type: integer}
        rows: {type: integer}
        dir: {type: string, description: It must exist. A relative one starts at the account's home.}
        command: {type: array, items: {type: string}, description: "Words. The account's shell runs a single one, and several are run directly."}
    Overview:
      type: object
      required: [sessions]
      properties:
        time: {type: string, format: date-time, description: "What the Machine's clock read, on which the other times are too. Missing while no tmux runs."}
        sessions: {type: array, items: {$ref: "#/components/schemas/OverviewSession"}}
    OverviewSession:
      type: object
      description: "`window`, `pane`, `command`, `preview` and `needs_you` are about the window that most needs a person, or else the current one."
      required: [id, server, name, attached, activity, windows, window, pane, command, preview]
      properties:
        id: {$ref: "#/components/schemas/SessionId"}
        server: {type: string}
        name: {type: string}
        attached: {type: integer}
        activity: {type: string, format: date-time}
        windows: {type: array, items: {$ref: "#/components/schemas/OverviewWindow"}}
        window: {$ref: "#/components/schemas/WindowId"}
        pane: {$ref: "#/components/schemas/PaneId"}
        command: {type: string}
        preview: {type: array, items: {type: string}, description: Up to 8 of the pane's last rows that have text.}
        needs_you: {$ref: "#/components/schemas/Mark"}
    OverviewWindow:
      type: object
      required: [id, index, name, active]
      properties:
        id: {$ref: "#/components/schemas/WindowId"}
        index: {type: integer}
        name: {type: string}
        active: {type: boolean}
        needs_you: {$ref: "#/components/schemas/Mark"}
    Mark:
      type: object
      description: "It lasts until a `seen` frame, or keys for that window."
      required: [reason, at]
      properties:
        reason: {type: string, enum: [bell, notification, quiet]}
        text: {type: string}
        at: {type: string, format: date-time}
    Capture:
      type: object
      required: [pane, text]
      properties:
        pane: {$ref: "#/components/schemas/PaneId"}
        text: {type: string}
    History:
      type: object
      required: [text, total]
      properties:
        text: {type: string, description: "Lines joined by newlines. Wrapped rows are one line, so the first and the last can be incomplete. Each line sets and resets its own style, and holds only characters, tabs, SGR and OSC 8."}
        total: {type: integer, description: How many rows tmux holds above the screen.}
    WaitRequest:
      type: object
      properties:
        target: {type: string, description: The pane. A session means the pane that is active when the wait begins.}
        pattern: {type: string, description: "Wait for the first match, in RE2's syntax, in the history and the screen. Wrapped rows are joined, and `^` and `$` match at each line."}
        quiet: {type: number, description: Or wait until the pane's text has not changed for this long.}
        since_send: {type: boolean, description: Take only a match that ends in text printed since the last `send` to this pane. `conflict` if the owner remembers none.}
        timeout: {type: number, description: "Without it, the server looks once."}
        resume: {type: string, description: "From an earlier reply. It goes on from there, on any node, and stands for `target` and `since_send`."}
    WaitResult:
      type: object
      description: |
        | `outcome` | Meaning |
        |---|---|
        | `matched` | With `line`, `match` and perhaps `groups` |
        | `quiet` | The text has not changed for that long |
        | `exited` | The pane is dead and its text does not match; perhaps with `exit_status` |
        | `gone` | There is no such pane, or no longer |
        | `timeout` | With `resume` |
        | `pending` | One request waits at most 20 s, and a drain or a lost link ends it early. Ask again with its `resume` and the time that is left |
      required: [outcome]
      properties:
        outcome: {type: string, enum: [matched, quiet, exited, gone, timeout, pending]}
        pane: {$ref: "#/components/schemas/PaneId"}
        line: {type: string}
        match: {type: string}
        groups: {type: array, items: {type: string}}
        exit_status: {type: integer}
        resume: {type: string}
    Me:
      type: object
      required: [name, role, proxy, machines]
      properties:
        name: {type: string}
        role: {type: string, enum: [viewer, operator, admin, link, pairing]}
        proxy: {type: boolean}
        machines: {type: array, items: {$ref: "#/components/schemas/Named"}, nullable: true, description: Null for all.}
        expires_at: {type: string, format: date-time}
        device: {type: string, format: uuid}
        link: {$ref: "#/components/schemas/OwnLink"}
    Named:
      type: object
      required: [id, name]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
    OwnLink:
      type: object
      required: [id, name, machine, machine_name, session, server, session_name]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        machine: {type: string, format: uuid}
        machine_name: {type: string}
        session: {$ref: "#/components/schemas/SessionId"}
        server: {type: string}
        session_name: {type: string}
    Key:
      type: object
      required: [id, name, role, proxy, machines, state, expires_at, created_at, last_used_at, max_attachments, idle_timeout, max_duration]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        role: {type: string, enum: [viewer, operator, admin]}
        proxy: {type: boolean}
        machines: {type: array, items: {type: string}, nullable: true, description: "Names, or null for all."}
        state: {type: string, enum: [active, disabled, expired]}
        expires_at: {type: string, format: date-time, nullable: true}
        created_at: {type: string, format: date-time}
        last_used_at: {type: string, format: date-time, nullable: true}
        max_attachments: {type: integer, format: int64, description: 0 is the Deployment's limit.}
        idle_timeout: {type: integer, format: int64, description: 0 is the Deployment's limit.}
        max_duration: {type: integer, format: int64, description: 0 is the Deployment's limit.}
        key: {type: string, description: "The secret, shown only when it is made."}
        pending_on: {type: string, description: "A node that has yet to confirm that access was taken back, so that open tabs may still work."}
    KeySpec:
      type: object
      properties:
        name: {type: string}
        role: {type: string, enum: [viewer, operator, admin]}
        proxy: {type: boolean, description: It may use the SSH proxy.}
        machines: {type: array, items: {type: string}, description: Names or ids. A new key without them has all.}
        all_machines: {type: boolean, description: True widens a key to all Machines.}
        expires_in: {type: integer, format: int64, description: 0 is never.}
        disabled: {type: boolean}
        max_attachments: {type: integer, format: int64, description: 0 is the Deployment's limit.}
        idle_timeout: {type: integer, format: int64, description: 0 is the Deployment's limit.}
        max_duration: {type: integer, format: int64, description: 0 is the Deployment's limit.}
    Device:
      type: object
      required: [id, name, key, created_at, expires_at, last_used_at, current]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        key: {type: string, description: Its key's name.}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        last_used_at: {type: string, format: date-time, nullable: true}
        current: {type: boolean, description: It is the caller.}
    DeviceLogin:
      type: object
      required: [id, name, key, created_at, expires_at, last_used_at, current, proof]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        key: {type: string, description: Its key's name.}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        last_used_at: {type: string, format: date-time, nullable: true}
        current: {type: boolean, description: It is the caller.}
        proof: {type: string}
    NewDevice:
      type: object
      properties:
        name: {type: string}
    Pairing:
      type: object
      required: [id, code, expires_at]
      properties:
        id: {type: string, format: uuid, description: The device will have this id.}
        code: {type: string, description: "The page takes `#pair=CODE`."}
        expires_at: {type: string, format: date-time}
    Link:
      type: object
      required: [id, key, name, machine, machine_name, session, server, session_name, created_at, expires_at, watchers]
      properties:
        id: {type: string, format: uuid}
        key: {type: string, description: Its key's name.}
        name: {type: string}
        machine: {type: string, format: uuid}
        machine_name: {type: string}
        session: {$ref: "#/components/schemas/SessionId"}
        server: {type: string}
        session_name: {type: string}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        watchers: {type: integer}
        token: {type: string, description: "Shown only when it is made. The page takes `#watch=TOKEN`."}
    NewLink:
      type: object
      required: [session]
      properties:
        session: {type: string, description: A name or an id.}
        server: {type: string, description: "With this, `session` is an id and means that very session."}
        name: {type: string}
        expires_in: {type: integer, format: int64, description: Up to 30 days; an hour if it is left out or 0.}
    Attachment:
      type: object
      required: [id, kind, actor, via, address, machine, session, node, started_at, bytes_in, bytes_out, ending]
      properties:
        id: {type: string, format: uuid}
        kind: {type: string, enum: [tab, link, proxy]}
        actor: {type: string}
        via: {type: string, description: The device or link that stood for the key.}
        address: {type: string}
        machine: {type: string}
        session: {type: string}
        node: {type: string}
        started_at: {type: string, format: date-time}
        bytes_in: {type: integer, format: int64}
        bytes_out: {type: integer, format: int64}
        ending: {type: boolean, description: "It is revoked, and its node has yet to act."}
    AuditEntry:
      type: object
      required: [id, time, actor, via, address, action, machine, subject, reason, detail]
      properties:
        id: {type: integer, format: int64}
        time: {type: string, format: date-time}
        actor: {type: string}
        via: {type: string, description: The device or link that stood for the key.}
        address: {type: string}
        action: {type: string}
        machine: {type: string}
        subject: {type: string}
        reason: {type: string}
        detail: {type: object, nullable: true}
