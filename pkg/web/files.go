package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

//go:embed dist
var bundle embed.FS

// file is ready to send. Anyone may ask for one, so no request pays for compressing or hashing it.
type file struct {
	plain, gzipped []byte
	// etag is weak, because both forms share it.
	etag string
}

// files prepares each file of the bundle when it is first asked for.
var files = func() map[string]func() file {
	all := map[string]func() file{}
	// Reading an embedded file, and writing to a buffer, cannot fail.
	_ = fs.WalkDir(bundle, "dist", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			all[strings.TrimPrefix(name, "dist/")] = sync.OnceValue(func() file {
				plain, _ := bundle.ReadFile(name)
				var gzipped bytes.Buffer
				w := gzip.NewWriter(&gzipped)
				_, _ = w.Write(plain)
				_ = w.Close()
				return file{plain, gzipped.Bytes(), fmt.Sprintf(`W/"%x"`, sha256.Sum256(plain))}
			})
		}
		return nil
	})
	return all
}()
