package attachments

import (
	"maps"
	"slices"
)

// Endings is the whole list.
func Endings() []Ending { return slices.Collect(maps.Keys(explanations)) }
