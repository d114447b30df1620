package main

import "testing"

func TestDurationsAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]seconds{
		"30d": 30 * day, "1H\r\n30m": 5400, "Never": 0, "0": 0, "2w": 14 * day,
		"30": -1, "500ms": -1, "-1h": -1, "": -1, "1y": -1,
	} {
		got := seconds(-1)
		if _ = got.UnmarshalText([]byte(text)); got != want {
			t.Errorf("%q is %d, want %d", text, got, want)
		}
	}
}

// A duration that is accepted reads back as it is printed.
func FuzzDurationsAndTimes(f *testing.F) {
	for _, seed := range []string{"30d", "1w2d3h", "off", "2030-01-31", "2030-01-31t12:00:00z"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		_ = new(moment).UnmarshalText(text)
		var first, again seconds
		if first.UnmarshalText(text) == nil && (again.UnmarshalText([]byte(first.String())) != nil || again != first) {
			t.Fatalf("%d is printed as %s, which is %d", first, first, again)
		}
	})
}
