package embedded

import (
	"os"
	"path/filepath"
	"strings"
)

// labelFile lies in the cluster, so that it moves with it.
const labelFile = "OWLMUX_SCHEMA"

// PostgresLabel reads what [Postgres.Label] stored, if anything, without starting the cluster.
func (d *Dir) PostgresLabel() string { return readLabel(PostgresDir(d.path)) }

// Label stores a word about the cluster's content.
func (p *Postgres) Label(word string) error {
	dir := p.cluster.path
	if readLabel(dir) == word {
		return nil
	}
	// PostgreSQL's tools read every file here, and under root they have another account.
	return WriteFile(filepath.Join(dir, labelFile), []byte(word+"\n"), 0o644)
}

func readLabel(cluster string) string {
	text, _ := os.ReadFile(filepath.Join(cluster, labelFile))
	return strings.TrimSpace(string(text))
}
