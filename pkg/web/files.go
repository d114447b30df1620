package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"html"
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

// fileSet prepares each file when it is first asked for.
type fileSet map[string]func() file

func bundleUnder(base string) fileSet {
	all := fileSet{}
	// Reading an embedded file, and writing to a buffer, cannot fail.
	_ = fs.WalkDir(bundle, "dist", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			all[strings.TrimPrefix(name, "dist/")] = sync.OnceValue(func() file {
				plain, _ := bundle.ReadFile(name)
				if name == "dist/index.html" && base != "" {
					plain = pageUnder(html.EscapeString(base), plain)
				}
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
}

// pageUnder adds the script that mends a missing last slash. Until that has run,
// a relative URL leads to the site's root, which may have a manifest of its own.
func pageUnder(base string, page []byte) []byte {
	return []byte(strings.NewReplacer(
		`href="manifest.json"`, `href="`+base+`/manifest.json"`,
		"</head>", `<script type="module" async src="`+base+`/slash.js"></script></head>`,
	).Replace(string(page)))
}
