package handout

import (
	"bytes"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const program = "owlmux-relay"

// relayNames is all that can be asked for, so no request chooses a path.
var relayNames = []string{
	program + "-linux-amd64", program + "-linux-arm64", program + "-darwin-amd64", program + "-darwin-arm64",
	// `make relays` leaves these out, and the script says how to build them.
	program + "-linux-arm", program + "-linux-386", program + "-linux-riscv64",
}

// OwnDir is where this program lies, with links resolved.
func OwnDir() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return filepath.Dir(self), err
}

// shelf hashes and compresses each relay once, and again only if its file changes.
type shelf struct {
	dir   string
	mu    sync.Mutex
	known map[string]*binary
}

type binary struct {
	path string
	info fs.FileInfo
	sum  []byte

	mu sync.Mutex
	// compressed is made for the first download, since most servers never have one for most platforms.
	compressed []byte
}

func (s *shelf) find(name string) (*binary, error) {
	if !slices.Contains(relayNames, name) {
		return nil, fs.ErrNotExist
	}
	// The one that was built with the server comes first.
	if name == program+"-"+runtime.GOOS+"-"+runtime.GOARCH {
		if own, err := s.read(program); err == nil {
			return own, nil
		}
	}
	return s.read(name)
}

func (s *shelf) read(file string) (*binary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := filepath.Join(s.dir, file)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if b := s.known[file]; b != nil && os.SameFile(b.info, info) && b.info.Size() == info.Size() && b.info.ModTime().Equal(info.ModTime()) {
		return b, nil
	}
	hash := sha256.New()
	if err := copyFile(hash, path); err != nil {
		return nil, err
	}
	s.known[file] = &binary{path: path, info: info, sum: hash.Sum(nil)}
	return s.known[file], nil
}

// gzipped is nil if the file cannot be read.
func (b *binary) gzipped() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.compressed == nil {
		var buffer bytes.Buffer
		if w := gzip.NewWriter(&buffer); copyFile(w, b.path) == nil && w.Close() == nil {
			b.compressed = bytes.Clone(buffer.Bytes())
		}
	}
	return b.compressed
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
