package api

import (
	"cmp"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/tmuxctl"
)

// audited is an attachment whose kills and transfers have entries of their own. Files' names stay out of them.
type audited struct {
	*workspace.Attachment
	attempt func(action string, detail any, do func() error) error
}

func (s *Server) audited(a *workspace.Attachment, record *attachments.Record, v visit) audited {
	// The attachment's record stands for the caller, through changes to the key that take nothing away.
	by := v.caller.Actor
	by.Standing = audit.Standing{}
	return audited{a, func(action string, detail any, do func() error) error {
		session := cmp.Or(record.SessionName(), v.Session.String())
		return s.Audit.Attempt(record.Context(), by, audit.Entry{Action: action, Machine: v.way.Machine, Subject: session, Detail: detail}, do)
	}}
}

var kills = map[tmuxctl.Verb]string{"kill_pane": "pane.kill", "kill_window": "window.kill", "kill_session": "session.kill"}

func (a audited) Act(request projection.Request) error {
	act := func() error { return a.Attachment.Act(request) }
	if action := kills[request.Verb]; action != "" {
		return a.attempt(action, struct {
			Pane   *tmuxctl.PaneID   `json:"pane,omitempty"`
			Window *tmuxctl.WindowID `json:"window,omitempty"`
		}{request.Pane, request.Window}, act)
	}
	return act()
}

func (a audited) Upload(id uint32, request transfer.UploadRequest, client transfer.Client) error {
	return a.attempt("file.upload", map[string]any{"files": len(request.Files)}, func() error { return a.Attachment.Upload(id, request, client) })
}

func (a audited) Download(id uint32, request transfer.DownloadRequest, client transfer.Client) error {
	return a.attempt("file.download", nil, func() error { return a.Attachment.Download(id, request, client) })
}
