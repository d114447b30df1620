package api

import (
	"net/http"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/fleet"
)

func (s *Server) endpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET /api/v1/me":                    {access.Introduce, anyProcess, http.StatusOK, maxJSON, me},
		"GET /api/v1/deployment":            {access.Read, anyProcess, http.StatusOK, maxJSON, s.deployment},
		"GET /api/v1/doctor":                {access.Administer, anyProcess, http.StatusOK, maxJSON, s.examineNode},
		"GET /api/v1/nodes":                 {access.Observe, anyNode, http.StatusOK, maxJSON, nodes},
		"POST /api/v1/nodes/{target}/drain": {access.Administer, anyNode, http.StatusAccepted, maxJSON, order(ownership.Drain)},
		"POST /api/v1/nodes/{target}/fence": {access.Administer, anyNode, http.StatusAccepted, maxJSON, order(ownership.Fence)},

		"GET /api/v1/machines":                    {access.Read, anyLeased, http.StatusOK, maxJSON, machines},
		"POST /api/v1/machines":                   {access.Administer, anyLeased, http.StatusCreated, maxJSON, s.withCommands(addMachine)},
		"PATCH /api/v1/machines/{target}":         {access.Administer, anyLeased, http.StatusOK, maxJSON, editMachine},
		"POST /api/v1/machines/{target}/disable":  {access.Manage, ownerIfReachable, http.StatusAccepted, maxJSON, withdraw(catalog.Disabling())},
		"POST /api/v1/machines/{target}/enable":   {access.Manage, anyLeased, http.StatusNoContent, maxJSON, enableMachine},
		"POST /api/v1/machines/{target}/reenroll": {access.Manage, ownerIfReachable, http.StatusCreated, maxJSON, s.withCommands(invite((*fleet.Fleet).Reenroll))},
		"POST /api/v1/machines/{target}/token":    {access.Manage, anyLeased, http.StatusCreated, maxJSON, s.withCommands(invite((*fleet.Fleet).Reissue))},
		"POST /api/v1/machines/{target}/rebind":   {access.Administer, owner, http.StatusAccepted, maxJSON, rebind},
		"DELETE /api/v1/machines/{target}":        {access.Manage, ownerIfReachable, http.StatusAccepted, maxJSON, withdraw(catalog.Removal())},

		"GET /api/v1/credentials":                  {access.Administer, anyLeased, http.StatusOK, maxJSON, credentials},
		"POST /api/v1/credentials":                 {access.Administer, anyLeased, http.StatusCreated, maxJSON, addCredential},
		"PATCH /api/v1/credentials/{target}":       {access.Administer, anyLeased, http.StatusOK, maxJSON, editCredential},
		"POST /api/v1/credentials/{target}/rotate": {access.Administer, anyLeased, http.StatusOK, maxJSON, rotateCredential},
		"DELETE /api/v1/credentials/{target}":      {access.Administer, anyLeased, http.StatusNoContent, maxJSON, retireCredential},

		"GET /api/v1/machines/{target}/doctor":     {access.Read, owner, http.StatusOK, maxJSON, examineMachine},
		"GET /api/v1/machines/{target}/overview":   {access.Read, owner, http.StatusOK, maxJSON, overview},
		"GET /api/v1/machines/{target}/sessions":   {access.Read, owner, http.StatusOK, maxJSON, sessions},
		"POST /api/v1/machines/{target}/sessions":  {access.Write, owner, http.StatusCreated, maxJSON, s.newSession},
		"GET /api/v1/machines/{target}/capture":    {access.Read, owner, http.StatusOK, maxJSON, s.reading(capture)},
		"GET /api/v1/machines/{target}/transcript": {access.Read, owner, http.StatusOK, maxJSON, s.reading(transcript)},
		"GET /api/v1/machines/{target}/history":    {access.Read, owner, http.StatusOK, maxJSON, s.reading(history)},
		"POST /api/v1/machines/{target}/wait":      {access.Read, owner, http.StatusOK, maxWaitRequest, s.reading(s.wait)},
		"POST /api/v1/machines/{target}/send":      {access.Write, owner, http.StatusNoContent, MaxSend, s.send},
		"POST /api/v1/machines/{target}/links":     {access.Write, owner, http.StatusCreated, maxJSON, s.addLink},

		// Taking access back needs no lease, only the database.
		"GET /api/v1/keys":                   {access.Administer, anyNode, http.StatusOK, maxJSON, s.keys},
		"POST /api/v1/keys":                  {access.Administer, anyNode, http.StatusCreated, maxKeySpec, s.addKey},
		"PATCH /api/v1/keys/{target}":        {access.Administer, anyNode, http.StatusOK, maxKeySpec, s.changeKey},
		"POST /api/v1/keys/{target}/replace": {access.Administer, anyNode, http.StatusCreated, maxJSON, s.replaceKey},
		"DELETE /api/v1/keys/{target}":       {access.Administer, anyNode, http.StatusAccepted, maxJSON, s.revokeKey},
		"GET /api/v1/limits":                 {access.Observe, anyNode, http.StatusOK, maxJSON, limits},
		"PATCH /api/v1/limits":               {access.Administer, anyNode, http.StatusOK, maxJSON, setLimits},
		"GET /api/v1/audit":                  {access.Manage, anyNode, http.StatusOK, maxJSON, s.auditEntries},

		// These keep to what the caller oversees.
		"GET /api/v1/devices":                 {access.Read, anyNode, http.StatusOK, maxJSON, s.devices},
		"POST /api/v1/devices":                {access.Remember, anyNode, http.StatusCreated, maxJSON, s.addDevice},
		"POST /api/v1/pairings":               {access.Read, anyNode, http.StatusCreated, maxJSON, s.addPairing},
		"DELETE /api/v1/devices/{target}":     {access.Read, anyNode, http.StatusAccepted, maxJSON, s.signOut},
		"GET /api/v1/links":                   {access.Read, anyNode, http.StatusOK, maxJSON, s.links},
		"DELETE /api/v1/links/{target}":       {access.Read, anyNode, http.StatusAccepted, maxJSON, s.revokeLink},
		"GET /api/v1/attachments":             {access.Read, anyNode, http.StatusOK, maxJSON, openAttachments},
		"DELETE /api/v1/attachments/{target}": {access.Read, anyNode, http.StatusAccepted, maxJSON, dismiss},
	}
}
