package transfer

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pkg/sftp"
	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/shellword"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	maxUpload = 16 << 30
	maxFiles  = 256
	// maxName covers the 255 characters that macOS and Windows allow.
	maxName = 1024
	// numberedNames is how many of name-2, name-3… are tried before a random one.
	numberedNames = 100
	// sweepFrom is the size from which a partial file is worth a shell that outlives the link.
	sweepFrom = 1 << 20

	// privateDirectory takes what has no place in a pane's directory.
	privateDirectory = ".cache/owlmux/uploads"
)

// UploadRequest announces files, whose chunks then follow in this order.
type UploadRequest struct {
	Pane  *tmuxctl.PaneID `json:"pane"`
	Files []File          `json:"files"`
	// Private keeps them out of the pane's directory.
	Private bool `json:"private,omitempty"`
}

// File is one file of an upload.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// Upload is files on their way to the Machine.
type Upload struct {
	request UploadRequest
	size    int64
	chunks  chan []byte
	// unwritten counts the chunks that were taken and not yet acknowledged.
	unwritten atomic.Int32

	written int64

	mu    sync.Mutex
	saved []string
}

// NewUpload refuses a request that is past a limit.
func NewUpload(r UploadRequest) (*Upload, error) {
	if r.Pane == nil || len(r.Files) == 0 || slices.ContainsFunc(r.Files, func(f File) bool { return f.Size < 0 }) {
		return nil, problem.New(problem.Invalid, "An upload needs a pane, and files with their sizes. See docs/api.md.")
	}
	if len(r.Files) > maxFiles {
		return nil, problem.New(problem.TooLarge, "Nothing was uploaded: the limit is %d files at a time. Pack them into an archive.", maxFiles)
	}
	u := &Upload{request: r, chunks: make(chan []byte, Window)}
	for _, file := range r.Files {
		if len(file.Name) > maxName {
			return nil, problem.New(problem.TooLarge, "Nothing was uploaded: a file's name takes up to %d bytes. Rename it.", maxName)
		}
		if file.Size > maxUpload-u.size {
			return nil, problem.New(problem.TooLarge, "Nothing was uploaded: the limit is %d GiB at a time. Use scp or rsync for more.", maxUpload>>30)
		}
		u.size += file.Size
	}
	return u, nil
}

// Take keeps the next chunk. It never waits.
func (u *Upload) Take(chunk []byte) error {
	if len(chunk) == 0 || len(chunk) > MaxJoined*Chunk || u.unwritten.Add(chunksIn(len(chunk))) > Window {
		return errOutOfStep
	}
	u.chunks <- chunk
	return nil
}

func chunksIn(length int) int32 { return int32((length + Chunk - 1) / Chunk) }

var errOutOfStep = problem.New(problem.Invalid,
	"The upload was given up, because the client sent a chunk of the wrong length, or more than %d ahead. See docs/api.md.", Window)

// Run returns the paths of the files that arrived whole, also if a later one failed.
func (u *Upload) Run(ctx context.Context, place Place, client Client) (paths []string, err error) {
	err = run(ctx, place, client, u.receive)
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.saved), err
}

func (u *Upload) receive(j *job) (err error) {
	part, detour, err := u.begin(j)
	if err != nil {
		return err
	}
	partPath := part.Name()
	defer func() {
		if err != nil {
			_ = j.files.Remove(partPath)
		}
	}()
	if err := checkRoom(j.files, path.Dir(partPath), u.size); err != nil {
		_ = part.Close()
		return err
	}
	if u.size >= sweepFrom {
		go sweep(j, partPath)
	}
	j.client.Tell(Event{State: Ready, Bytes: u.size, Detour: detour})

	for i, file := range u.request.Files {
		if i > 0 {
			if part, err = createNew(j.files, partPath); err != nil {
				return explainWrite(err)
			}
		}
		if err := u.fill(j, part, file.Size, u.request.Private); err != nil {
			return explainWrite(err)
		}
		saved, err := settle(j, partPath, safeName(file.Name))
		if err != nil {
			return err
		}
		u.mu.Lock()
		u.saved = append(u.saved, saved)
		u.mu.Unlock()
	}
	return nil
}

// begin creates the first file under a temporary name. detour says why it is not in the pane's directory, if it was meant to be.
func (u *Upload) begin(j *job) (part *sftp.File, detour string, err error) {
	directory, err := j.Directory(j.ctx, *u.request.Pane)
	if err != nil {
		return nil, "", err
	}
	name := ".owlmux-" + rand.Text() + ".part"
	switch {
	case u.request.Private:
	case !path.IsAbs(directory):
		detour = "tmux cannot tell the pane's directory."
	default:
		if part, err = createNew(j.files, path.Join(directory, name)); !refused(err) {
			return part, "", err
		}
		detour = fmt.Sprintf("The pane's directory, %s, cannot be written to.", shellword.Quote(directory))
	}

	made, err := j.Account.login.Run(j.ctx, `umask 077; d=$HOME/`+privateDirectory+`; command -p mkdir -p "$d" && command -p chmod 700 "$d" && printf %s "$d"`)
	if err != nil {
		return nil, "", err
	}
	if made.Status != 0 {
		return nil, "", problem.New(problem.TransferFailed,
			"Nothing was uploaded, because ~/%s cannot be made: %s. Check the account's home directory.", privateDirectory, made.Stderr)
	}
	part, err = createNew(j.files, path.Join(string(made.Stdout), name))
	return part, detour, explainWrite(err)
}

func createNew(files *sftp.Client, path string) (*sftp.File, error) {
	return files.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
}

// checkRoom spares a long upload that cannot fit. Some file systems report no size at all.
func checkRoom(files *sftp.Client, directory string, size int64) error {
	if size <= Chunk {
		return nil
	}
	disk, err := files.StatVFS(directory)
	if err != nil || disk.Blocks == 0 || disk.FreeSpace() >= uint64(size) {
		return nil
	}
	const mib = 1 << 20
	return problem.New(problem.TransferFailed, "Nothing was uploaded: it needs %.1f MiB, and the disk of %s has %.1f MiB left. Free some space there.",
		float64(size)/mib, shellword.Quote(directory), float64(disk.FreeSpace())/mib)
}

// sweep has the Machine remove a partial file by itself, once the job or the link has ended.
func sweep(j *job, partPath string) {
	sweeper, err := j.Account.login.StartBulk(j.ctx, "command -p cat >/dev/null && command -p rm -f "+target.Quote(partPath))
	if err == nil {
		<-j.over.Done()
		_ = sweeper.Close()
	}
}

// fill writes the next size bytes, many chunks at once, and closes the file.
func (u *Upload) fill(j *job, part *sftp.File, size int64, private bool) error {
	defer part.Close()
	if private {
		if err := part.Chmod(0o600); err != nil {
			return err
		}
	}
	writes, ctx := errgroup.WithContext(j.ctx)
	writes.SetLimit(Window)
	acknowledged := make(chan struct{})
	close(acknowledged)
	for next := int64(0); next < size && ctx.Err() == nil; {
		select {
		case chunk := <-u.chunks:
			offset, turn, done := next, acknowledged, make(chan struct{})
			next, acknowledged = next+int64(len(chunk)), done
			writes.Go(func() error {
				if int64(len(chunk)) > size-offset {
					return errOutOfStep
				}
				if _, err := part.WriteAt(chunk, offset); err != nil {
					return err
				}
				// In order, or the client could not tell how much room each answer makes.
				select {
				case <-turn:
					u.acknowledge(j, len(chunk))
					close(done)
				case <-ctx.Done():
				}
				return nil
			})
		case <-ctx.Done():
		}
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	if err := context.Cause(j.ctx); err != nil {
		return err
	}
	// A network file system may report a full disk only now.
	return part.Close()
}

func (u *Upload) acknowledge(j *job, length int) {
	j.moved()
	u.written += int64(length)
	u.unwritten.Add(-chunksIn(length))
	j.client.Tell(Event{State: Written, Bytes: u.written})
}

func explainWrite(err error) error {
	if !refused(err) {
		return err
	}
	return problem.New(problem.TransferFailed,
		"The Machine refused to write the file, and no part of it was kept. Most likely the disk is full, or the account is over its quota. Free some space there.")
}

// settle gives a whole file the first name that is free. SFTP's rename fails if the
// name is taken, even by a dangling symlink: OpenSSH makes a hard link, which is atomic.
func settle(j *job, partPath, name string) (string, error) {
	for attempt, suffix := 1, ""; j.ctx.Err() == nil; attempt++ {
		j.moved()
		final := path.Join(path.Dir(partPath), withSuffix(name, suffix))
		err := j.files.Rename(partPath, final)
		if !refused(err) {
			return final, err
		}
		if _, err := j.files.Lstat(final); refused(err) {
			return "", problem.New(problem.TransferFailed, "The Machine refused the name %s, and the file was not kept. Give it a shorter, plainer name.", shellword.Quote(final))
		}
		if suffix = fmt.Sprintf("-%d", attempt+1); attempt >= numberedNames {
			suffix = "-" + rand.Text()[:8]
		}
	}
	return "", context.Cause(j.ctx)
}
