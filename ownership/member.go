package ownership

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Member is one process of a node. Its incarnations follow each other.
type Member struct {
	ID   uuid.UUID
	Name string
	// PeerAddress is where other nodes reach it, if they can.
	PeerAddress string
	Schema      int64
	// SecretCheck must be the Deployment's.
	SecretCheck []byte
	Settings    Settings
}

// Settings is what all nodes with a lease must agree on, by the names that
// operators know. It is stored and shown, so a secret is only a fingerprint.
type Settings map[string]string

// BuildSetting names the build among the [Settings].
const BuildSetting = "build"

// MismatchError says that a node with a lease has other settings.
type MismatchError struct {
	Node         string
	Ours, Theirs Settings
	// Wait is what is left of its lease.
	Wait time.Duration
}

func (e *MismatchError) Error() string {
	both := maps.Clone(e.Ours)
	maps.Copy(both, e.Theirs)
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if ours, theirs := e.Ours[name], e.Theirs[name]; ours != theirs {
			differences = append(differences, fmt.Sprintf("%s is %s here and %s there", name, cmp.Or(ours, "unset"), cmp.Or(theirs, "unset")))
		}
	}
	return fmt.Sprintf("this node differs from the node %q: %s. Make them the same, or stop every node and then start them all anew. "+
		"If that node has crashed, its lease ends within %s", e.Node, strings.Join(differences, "; "), e.Wait.Truncate(time.Second)+time.Second)
}
