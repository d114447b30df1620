package workspace

import (
	"context"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/shellword"
	"github.com/owlmux/owlmux/pkg/transfer"
)

const maxTransfers = 8

var (
	errCancelled   = problem.New(problem.Cancelled, "The transfer was cancelled.")
	errLostControl = problem.New(problem.NotWriter, "The transfer was stopped, because you no longer have control. Take control, and try again.")
)

// moving is a transfer under way: an upload or a download.
type moving struct {
	upload   *transfer.Upload
	download *transfer.Download
	stop     context.CancelCauseFunc
}

// Upload begins the writer's upload, and at its end types the files' paths.
// Unless it returns an error, client is told how it ends.
func (a *Attachment) Upload(id uint32, request transfer.UploadRequest, client transfer.Client) error {
	upload, err := transfer.NewUpload(request)
	if err != nil {
		return err
	}
	return a.move(id, &moving{upload: upload}, client, func(ctx context.Context) (last transfer.Event, err error) {
		paths, err := upload.Run(ctx, a.place(), client)
		for _, path := range paths {
			last.Paths = append(last.Paths, shellword.Quote(path))
		}
		// The space keeps the next drop, or the next word, apart.
		last.Typed = err == nil && ctx.Err() == nil && a.Paste(*request.Pane, strings.Join(last.Paths, " ")+" ") == nil
		return last, err
	})
}

// Download begins the writer's download. Unless it returns an error, client is told how it ends.
func (a *Attachment) Download(id uint32, request transfer.DownloadRequest, client transfer.Client) error {
	download, err := transfer.NewDownload(request)
	if err != nil {
		return err
	}
	return a.move(id, &moving{download: download}, client, func(ctx context.Context) (transfer.Event, error) {
		return transfer.Event{}, download.Run(ctx, a.place(), client)
	})
}

func (a *Attachment) place() transfer.Place {
	return transfer.Place{Account: a.machine.files, Directory: a.session.Directory}
}

// move runs a transfer apart from the attachment's other frames, which never wait for it.
func (a *Attachment) move(id uint32, t *moving, client transfer.Client, run func(context.Context) (transfer.Event, error)) error {
	ctx, stop := context.WithCancelCause(a.ctx)
	t.stop = stop
	if err := a.admit(id, t); err != nil {
		stop(nil)
		return err
	}
	go func() {
		defer stop(nil)
		last, err := run(ctx)
		a.machine.mu.Lock()
		delete(a.transfers, id)
		a.machine.mu.Unlock()
		if last.State = transfer.Done; err != nil {
			last.State, last.Problem = transfer.Failed, problem.From(err)
		}
		// The attachment's own end has the better reason.
		if a.ctx.Err() == nil {
			client.Tell(last)
		}
	}()
	return nil
}

func (a *Attachment) admit(id uint32, t *moving) (err error) {
	if notWriter := a.ifWriter(func(*writer) {
		switch {
		case a.machine.quiescing.Load():
			err = errQuiescing
		case a.transfers[id] != nil:
			a.transfers[id].stop(errCancelled)
			err = problem.New(problem.Invalid, "Two transfers had the same number, so both were given up. See docs/api.md.")
		case len(a.transfers) >= maxTransfers:
			err = problem.New(problem.TooLarge, "A tab can run %d transfers at once. Wait for one to end.", maxTransfers)
		default:
			a.transfers[id] = t
		}
	}); notWriter != nil {
		return notWriter
	}
	return err
}

// reviewTransfers ends the transfers once control has left the page. They go on
// while the same person types in another tab. The Machine's lock is held.
func (a *Attachment) reviewTransfers() {
	if m := a.machine; m.writer == nil || m.controlFor(a) == Held {
		for _, t := range a.transfers {
			t.stop(errLostControl)
		}
	}
}

// moving returns nil for a transfer that has ended, whose frames may still be on their way.
func (a *Attachment) moving(id uint32) *moving {
	a.machine.mu.Lock()
	defer a.machine.mu.Unlock()
	return a.transfers[id]
}

// TakeChunk passes an upload its next chunk.
func (a *Attachment) TakeChunk(id uint32, chunk []byte) {
	if t := a.moving(id); t != nil && t.upload != nil {
		if err := t.upload.Take(chunk); err != nil {
			t.stop(err)
		}
	}
}

// AskChunks allows a download more chunks.
func (a *Attachment) AskChunks(id, count uint32) {
	if t := a.moving(id); t != nil && t.download != nil {
		t.download.Ask(count)
	}
}

// CancelTransfer stops a transfer, unless it has ended.
func (a *Attachment) CancelTransfer(id uint32) {
	if t := a.moving(id); t != nil {
		t.stop(errCancelled)
	}
}
