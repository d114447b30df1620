package projection

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxClipboard is the most that a program can copy, in bytes.
	MaxClipboard = 1 << 20
	// maxAlertText is where a notification is cut, in characters.
	maxAlertText = 256
	// conEmuCommands is the last OSC 9 subcommand, such as 4 for progress, that is no notification.
	conEmuCommands = 12
)

// SignalKind says what a program wants of its user.
type SignalKind string

// The kinds of signal.
const (
	Bell         SignalKind = "bell"
	Notification SignalKind = "notification"
	Copy         SignalKind = "copy"
	// CopyTooLarge stands for a copy of more than [MaxClipboard].
	CopyTooLarge SignalKind = "copy too large"
)

type heardSignal struct {
	kind SignalKind
	text string
}

// listener finds the signals among a pane's controls and operating system commands.
type listener struct {
	heard []heardSignal
	// title and body gather a kitty notification, which can come in parts.
	id, title, body string
}

func (l *listener) hear(kind SignalKind, text string) {
	l.heard = append(l.heard, heardSignal{kind, text})
}

// command takes an OSC, which is cut short if it was too long to hold.
func (l *listener) command(osc []byte) {
	number, rest, _ := bytes.Cut(osc, []byte{';'})
	first, second, _ := bytes.Cut(rest, []byte{';'})
	switch string(number) {
	case "9":
		if n := leadingNumber(first); !isNumeric(first) || n < 1 || n > conEmuCommands || bytes.ContainsRune(first, ':') {
			l.notify(string(rest), "")
		}
	case "777":
		if title, body, _ := strings.Cut(string(second), ";"); string(first) == "notify" {
			l.notify(title, body)
		}
	case "99":
		l.kittyPart(string(first), string(second))
	case "52":
		if len(osc) > maxLongString {
			l.hear(CopyTooLarge, "")
		} else {
			l.copy(decodeBase64(string(second)))
		}
	}
}

// copy ignores a query, whose "?" is not base64.
func (l *listener) copy(text string) {
	if len(text) > MaxClipboard {
		l.hear(CopyTooLarge, "")
	} else if text != "" {
		l.hear(Copy, strings.ToValidUTF8(text, string(utf8.RuneError)))
	}
}

func (l *listener) kittyPart(metadata, payload string) {
	values := map[string]string{}
	for pair := range strings.SplitSeq(metadata, ":") {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	if values["i"] != l.id {
		l.id, l.title, l.body = values["i"], "", ""
	}
	if values["e"] == "1" {
		payload = decodeBase64(payload)
	}
	gather := func(text string) string { return (text + payload)[:min(len(text)+len(payload), maxString)] }
	switch values["p"] {
	case "", "title":
		l.title = gather(l.title)
	case "body":
		l.body = gather(l.body)
	case "icon", "buttons":
	default: // a query, or an order to close one
		return
	}
	if values["d"] != "0" {
		l.notify(l.title, l.body)
		l.title, l.body = "", ""
	}
}

func (l *listener) notify(title, body string) {
	title, body = oneLine(title), oneLine(body)
	text := []rune(title + choose(title != "" && body != "", ": ", "") + body)
	if len(text) > maxAlertText {
		text = append(text[:maxAlertText-1], '…')
	}
	if len(text) > 0 {
		l.hear(Notification, string(text))
	}
}

// oneLine leaves out whatever could move a cursor or reorder the text around it.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

// decodeBase64 takes line breaks and missing padding, and returns nothing for what is not base64.
func decodeBase64(text string) string {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	return choose(err == nil, string(data), "")
}
