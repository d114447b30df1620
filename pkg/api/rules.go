package api

import (
	"maps"
	"slices"

	"github.com/owlmux/owlmux/pkg/access"
)

// frameRule is what a type of frame needs, and whether it comes from a person, and so ends idleness.
type frameRule struct {
	needs access.Action
	acts  bool
}

// frameRules has every frame that a tab's client may send after "attach". Any other is refused.
var frameRules = map[string]frameRule{
	"ping":          {access.Watch, false},
	"credit":        {access.Watch, false},
	"refresh":       {access.Watch, false},
	"hide":          {access.Watch, false},
	"show":          {access.Watch, false},
	"release":       {access.Watch, false},
	"select_window": {access.Watch, true},

	"seen":        {access.Write, false},
	"resize":      {access.Write, false},
	"take":        {access.Write, true},
	"select_pane": {access.Write, true},
	"verb":        {access.Write, true},
	"key":         {access.Write, true},
	"keys":        {access.Write, true},
	"paste":       {access.Write, true},
	"upload":      {access.Write, true},
	"download":    {access.Write, true},
	"chunk":       {access.Write, true},
	"ask":         {access.Write, true},
	"cancel":      {access.Write, true},
}

var binaryFrames = map[byte]string{
	FrameKeys: "keys", FramePaste: "paste", FrameCredit: "credit",
	FrameUpload: "upload", FrameDownload: "download", FrameChunk: "chunk", FrameAsk: "ask", FrameCancel: "cancel",
}

// gate lets a frame of this type through, with the bytes of input that it brings, or says why not.
type gate func(frameType string, input int) error

// FrameTypes lists the frames that have a rule.
func FrameTypes() []string { return slices.Sorted(maps.Keys(frameRules)) }

// Routes lists the pattern of everything that a node serves.
func Routes() []string { return slices.Sorted(maps.Keys(new(Server).routes())) }
