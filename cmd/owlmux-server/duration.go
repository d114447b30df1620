package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// seconds is a duration as the API takes it, and as people write it: "90m", "30d", or "off" for 0.
type seconds int64

const day seconds = 24 * 60 * 60

var wordsForNone = []string{"off", "never", "none"}

func squeeze(text []byte) string {
	return strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
}

func (s *seconds) UnmarshalText(text []byte) error {
	written := squeeze(text)
	if slices.Contains(wordsForNone, written) {
		written = "0"
	}
	d, err := str2duration.ParseDuration(written)
	// Rounding down could turn a limit off.
	if err != nil || d < 0 || d%time.Second != 0 {
		return fmt.Errorf("%q is no whole number of seconds; write it like 45s, 90m, 12h or 30d, or \"off\"", text)
	}
	*s = seconds(d / time.Second)
	return nil
}

func (s seconds) String() string {
	if s == 0 {
		return "off"
	}
	if s%day == 0 {
		return fmt.Sprintf("%dd", s/day)
	}
	return str2duration.String(time.Duration(s) * time.Second)
}

// lifetime is seconds that only a word makes endless, since "0s" reads as "at once".
type lifetime seconds

func (l *lifetime) UnmarshalText(text []byte) error {
	err := (*seconds)(l).UnmarshalText(text)
	if err == nil && *l == 0 && !slices.Contains(wordsForNone, squeeze(text)) {
		return errors.New(`give 1s or more, or "never"; to stop a key now, use "keys disable"`)
	}
	return err
}

// moment is a time, a local date, or a duration before now.
type moment struct{ time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	var ago seconds
	if ago.UnmarshalText(text) == nil {
		m.Time = time.Now().Add(-time.Duration(ago) * time.Second)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if m.Time, err = time.ParseInLocation(layout, strings.ToUpper(strings.TrimSpace(string(text))), time.Local); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is no time; write it like 2h for two hours ago, 2030-01-31, or 2030-01-31T12:00:00Z", text)
}

// local shows a time as a moment can be written, or a dash for none.
func local(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}
