// Package backup owns the backup file, and copying a Deployment's tables to and
// from it. It must not know what the rows mean, where the secret and the files
// come from, or how the database is run.
//
// A backup is an age file (https://age-encryption.org/v1) whose passphrase is the
// Deployment secret, so age also detects any damage. Inside is a Zstandard stream of:
//
//	OwlMux backup, format 1
//	the [Manifest], as one line of JSON
//	for each of its tables, the rows in COPY's text format, and then the line \.
//
// Every later OwlMux must read this. Anything that an earlier one would misread takes a new format number.
package backup

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	"github.com/owlmux/owlmux/migrations"
)

const (
	ageIntro   = "age-encryption.org/v1\n"
	format     = 1
	formatLine = "OwlMux backup, format %d\n"
	// tableEnd is no row, since COPY doubles a backslash in a value.
	tableEnd = "\\.\n"

	// workFactor is small, since a secret is no password: it has 32 characters or more.
	workFactor = 12
	// maxWorkFactor is what age's own command would use, and takes 256 MiB.
	maxWorkFactor = 18
	// maxManifest bounds the files in it too.
	maxManifest = 4 << 20
)

var (
	// ErrWrongSecret says that a backup does not open with a secret.
	ErrWrongSecret = errors.New("the secret does not open this backup")
	errNotBackup   = errors.New("it is not an OwlMux backup; give a file that `owlmux-server backup` wrote")
)

// Manifest describes a backup, and holds all of it but the rows.
type Manifest struct {
	Time time.Time `json:"time"`
	// Version names the OwlMux that wrote it, and Schema the last migration that its database had.
	Version string `json:"version"`
	Schema  int64  `json:"schema"`
	// Tables are in an order in which they can be loaded.
	Tables    []Table          `json:"tables"`
	Sequences map[string]int64 `json:"sequences"`
	Directory
}

// Directory is what a backup holds of the data directory.
type Directory struct {
	// Files are by their paths within it.
	Files map[string][]byte `json:"files"`
	// HeldSecret says that the secret was kept there.
	HeldSecret bool `json:"held_secret"`
}

// Table is one table of a backup.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// Contents is a whole backup, as written or read.
type Contents struct {
	Manifest
	// Rows counts each table's.
	Rows map[string]int64
}

// Recognize fails unless file begins as a backup does. It needs no secret.
func Recognize(file io.ReaderAt) error {
	intro := make([]byte, len(ageIntro))
	if _, err := file.ReadAt(intro, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(intro) != ageIntro {
		return errNotBackup
	}
	return nil
}

// ownHead has our work factor, which age's own command never chooses.
var ownHead = regexp.MustCompile(fmt.Sprintf(`^%s-> scrypt \S{22} %d\n`, regexp.QuoteMeta(ageIntro), workFactor))

// WrittenByUs tells a backup from the other files that a person encrypts with age. It needs no secret.
func WrittenByUs(file io.Reader) bool {
	head, _ := io.ReadAll(io.LimitReader(file, 128))
	return ownHead.Match(head)
}

// write leaves out unfinished, and so unreadable, unless all of it succeeds.
func write(out io.Writer, secret string, manifest Manifest, copyRows func(Table, io.Writer) error) error {
	head, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	if len(head) >= maxManifest {
		return fmt.Errorf("the data directory's files take over %d MiB; move away those that OwlMux did not write", maxManifest>>20)
	}
	recipient, err := age.NewScryptRecipient(secret)
	if err != nil {
		return err
	}
	recipient.SetWorkFactor(workFactor)
	sealed, err := age.Encrypt(out, recipient)
	if err != nil {
		return err
	}
	text, err := zstd.NewWriter(sealed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(text, formatLine+"%s\n", format, head); err != nil {
		return err
	}
	for _, table := range manifest.Tables {
		if err := copyRows(table, text); err != nil {
			return err
		}
		if _, err := io.WriteString(text, tableEnd); err != nil {
			return err
		}
	}
	if err := text.Close(); err != nil {
		return err
	}
	return sealed.Close()
}

// read passes each table's rows to take, which must read them all. It succeeds only if the file is whole.
func read(in io.Reader, secret string, take func(Table, io.Reader) error) (Manifest, error) {
	identity, err := age.NewScryptIdentity(secret)
	if err != nil {
		return Manifest{}, ErrWrongSecret
	}
	identity.SetMaxWorkFactor(maxWorkFactor)
	opened, err := age.Decrypt(in, identity)
	if errors.Is(err, age.ErrIncorrectIdentity) {
		return Manifest{}, ErrWrongSecret
	}
	if err != nil {
		return Manifest{}, damaged(err)
	}
	text, err := zstd.NewReader(opened, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return Manifest{}, err
	}
	defer text.Close()
	return parse(bufio.NewReaderSize(text, maxManifest), take)
}

func parse(text *bufio.Reader, take func(Table, io.Reader) error) (Manifest, error) {
	manifest, err := parseManifest(text)
	if err != nil {
		return manifest, err
	}
	for _, table := range manifest.Tables {
		if err := take(table, &rowReader{text: text}); err != nil {
			return manifest, err
		}
	}
	switch _, err := text.ReadByte(); {
	case err == nil:
		return manifest, damaged(errors.New("something follows the last table"))
	case !errors.Is(err, io.EOF):
		return manifest, damaged(err)
	}
	return manifest, nil
}

func parseManifest(text *bufio.Reader) (manifest Manifest, err error) {
	line, err := text.ReadSlice('\n')
	if err != nil {
		return manifest, damaged(err)
	}
	var number uint
	if _, err := fmt.Sscanf(string(line), formatLine, &number); err != nil {
		return manifest, errNotBackup
	}
	if number != format {
		return manifest, fmt.Errorf("it has format %d, from a newer OwlMux; restore it with that one", number)
	}
	if line, err = text.ReadSlice('\n'); err == nil {
		err = json.Unmarshal(line, &manifest)
	}
	if err != nil {
		return manifest, damaged(err)
	}
	if manifest.Schema > migrations.Version {
		return manifest, fmt.Errorf("it has schema version %d and this build knows only %d; restore it with OwlMux %s or a newer one",
			manifest.Schema, migrations.Version, manifest.Version)
	}
	for path := range manifest.Files {
		if !fs.ValidPath(path) {
			return manifest, damaged(fmt.Errorf("the file %q is outside the data directory", path))
		}
	}
	return manifest, nil
}

func damaged(cause error) error {
	return fmt.Errorf("it is damaged or cut short (%s); copy it again, or take an earlier backup", cause.Error())
}

// rowReader reads one table's rows.
type rowReader struct {
	text   *bufio.Reader
	unread []byte
	midRow bool
	err    error
}

func (r *rowReader) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		if len(r.unread) == 0 && !r.next() {
			return n, r.err
		}
		copied := copy(p[n:], r.unread)
		n, r.unread = n+copied, r.unread[copied:]
	}
	return n, nil
}

// next takes a row, or a part of a long one.
func (r *rowReader) next() bool {
	if r.err != nil {
		return false
	}
	switch line, err := r.text.ReadSlice('\n'); {
	case err != nil && !errors.Is(err, bufio.ErrBufferFull):
		r.err = damaged(err)
	case !r.midRow && string(line) == tableEnd:
		r.err = io.EOF
	default:
		r.unread, r.midRow = line, err != nil
	}
	return r.err == nil
}
