package transfer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync/atomic"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/shellword"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// maxDownload is what a browser can be trusted to hold until the file is whole.
	maxDownload = 2 << 30
	// maxUnsized bounds a file whose size is known only once it has been read.
	maxUnsized = Window * Chunk
	maxPath    = 4096
)

// DownloadRequest names a file as someone pasted it. A relative path starts at the pane's directory.
type DownloadRequest struct {
	Pane *tmuxctl.PaneID `json:"pane"`
	Path string          `json:"path"`
	// Join lets chunks be delivered together, as many as were last asked for.
	Join bool `json:"join,omitempty"`
}

// Download is a file on its way from the Machine.
type Download struct {
	request DownloadRequest
	// wanted counts the chunks that the client has asked for.
	wanted  atomic.Int64
	lastAsk atomic.Uint32
	asked   chan struct{}
}

// NewDownload refuses a request that can name no file.
func NewDownload(r DownloadRequest) (*Download, error) {
	if len(r.Path) > maxPath {
		return nil, problem.New(problem.TooLarge, "A path takes up to %d bytes. Check what was pasted.", maxPath)
	}
	if r.Pane == nil || strings.TrimSpace(r.Path) == "" || strings.ContainsRune(r.Path, 0) {
		return nil, problem.New(problem.Invalid, "A download needs a pane and the path of a file. Enter one.")
	}
	return &Download{request: r, asked: make(chan struct{}, 1)}, nil
}

// Ask allows more chunks. It never waits.
func (d *Download) Ask(chunks uint32) {
	d.lastAsk.Store(chunks)
	d.wanted.Add(int64(chunks))
	select {
	case d.asked <- struct{}{}:
	default:
	}
}

// Run sends the file as long as it was at the start, so that a growing log ends too.
func (d *Download) Run(ctx context.Context, place Place, client Client) error {
	return run(ctx, place, client, func(j *job) error {
		name, info, err := d.find(j)
		if err == nil {
			err = d.send(j, name, info)
		}
		return explainRead(name, err)
	})
}

// find returns the first reading of the path that exists, or else the last.
func (d *Download) find(j *job) (name string, info fs.FileInfo, err error) {
	for _, reading := range readings(d.request.Path) {
		if name, err = d.absolute(j, reading); err == nil {
			if info, err = j.files.Stat(name); err == nil {
				break
			}
		}
	}
	return name, info, err
}

// absolute leaves ".." to the Machine, since it may follow a symlink.
func (d *Download) absolute(j *job, name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	if name == "~" || strings.HasPrefix(name, "~/") {
		// SFTP's own directory is wherever a start-up file left it.
		home, err := j.Account.login.Run(j.ctx, `printf %s "$HOME"`)
		return string(home.Stdout) + name[1:], err
	}
	directory, err := j.Directory(j.ctx, *d.request.Pane)
	if err == nil && !path.IsAbs(directory) {
		err = problem.New(problem.NotFound, "tmux cannot tell the pane's directory. Give a path that starts with / or ~/.")
	}
	return strings.TrimSuffix(directory, "/") + "/" + name, err
}

// checkKind comes before the file is opened, which for a FIFO would wait.
func checkKind(name string, info fs.FileInfo) error {
	refuse := func(what string) error { return problem.New(problem.Invalid, "%s is %s", shellword.Quote(name), what) }
	switch mode := info.Mode(); {
	case mode.IsDir():
		return refuse("a directory. Pack it first, with tar or zip, and download that.")
	case mode&fs.ModeNamedPipe != 0:
		return refuse("a named pipe, which has no end. Save its output to a file, and download that.")
	case mode&fs.ModeDevice != 0:
		return refuse("a device. Copy what you need from it to a file, and download that.")
	case !mode.IsRegular():
		return refuse("a socket or the like, with nothing to download. Name a regular file.")
	case info.Size() > maxDownload:
		return problem.New(problem.TooLarge, "%s is larger than the limit of %d GiB. Use scp or rsync for it.", shellword.Quote(name), maxDownload>>30)
	}
	return nil
}

func (d *Download) send(j *job, name string, info fs.FileInfo) error {
	if err := checkKind(name, info); err != nil {
		return err
	}
	file, err := j.files.Open(name)
	if err != nil {
		return err
	}
	// Its answer is worth no round trip.
	defer func() { go file.Close() }()
	source, size := io.ReaderAt(file), info.Size()
	if size < Chunk {
		// The files of /proc and /sys claim to be empty, or one page long.
		whole, err := io.ReadAll(io.NewSectionReader(file, 0, maxUnsized+1))
		if err != nil {
			return err
		}
		if len(whole) > maxUnsized {
			return problem.New(problem.TooLarge, "%s does not tell its size, and is longer than %d MiB. Copy it with cat, and download the copy.", shellword.Quote(name), maxUnsized>>20)
		}
		source, size = bytes.NewReader(whole), int64(len(whole))
	}
	j.client.Tell(Event{State: Ready, Name: safeName(path.Base(name)), Bytes: size})

	reads := make(chan chan read, Window)
	go d.readAhead(j.ctx, source, size, reads)
	var joined []byte
	for pending := range reads {
		r := <-pending
		if r.err != nil {
			return r.err
		}
		j.moved()
		if joined = append(joined, r.chunk...); d.request.Join && len(reads) > 0 && len(joined)/Chunk < int(min(d.lastAsk.Load(), MaxJoined)) {
			continue
		}
		if j.ctx.Err() == nil {
			j.client.Deliver(joined)
		}
		joined = joined[:0]
	}
	return context.Cause(j.ctx)
}

type read struct {
	chunk []byte
	err   error
}

// readAhead starts reading each chunk as soon as it is asked for, and lines up the results.
func (d *Download) readAhead(ctx context.Context, source io.ReaderAt, size int64, reads chan<- chan read) {
	defer close(reads)
	for offset := int64(0); offset < size; offset += Chunk {
		for d.wanted.Load() <= offset/Chunk {
			select {
			case <-d.asked:
			case <-ctx.Done():
				return
			}
		}
		pending := make(chan read, 1)
		select {
		case reads <- pending:
		case <-ctx.Done():
			return
		}
		go func() {
			chunk := make([]byte, min(Chunk, size-offset))
			_, err := source.ReadAt(chunk, offset)
			pending <- read{chunk, err}
		}()
	}
}

func explainRead(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return problem.New(problem.NotFound, "There is no file %s. Check the path.", shellword.Quote(name))
	case errors.Is(err, fs.ErrPermission):
		return problem.New(problem.TransferFailed, "The account may not read %s. Check its permissions, and those of its directories.", shellword.Quote(name))
	case refused(err):
		return problem.New(problem.TransferFailed, "The Machine could not read %s. Try to read it in a pane, to see why.", shellword.Quote(name))
	case err == io.EOF: //nolint:errorlint // a broken link wraps it
		return problem.New(problem.TransferFailed, "%s became shorter while it was read. Try again once it has been written.", shellword.Quote(name))
	}
	return err
}
