package tunnel

import "testing"

func TestPlainHTTPIsForLoopback(t *testing.T) {
	for text, refused := range map[string]bool{
		"HTTP://LocalHost:8080/":        false,
		"http://127.0.0.1":              false,
		"http://127.200.3.4:1/owl":      false,
		"http://[::1]:8080":             false,
		"http://[::ffff:127.0.0.1]":     false,
		"https://owl.example":           false,
		"HTTP://owl.example":            true,
		"http://owl.example:443":        true,
		"http://192.0.2.1":              true,
		"http://0.0.0.0:8080":           true,
		"http://[::]:8080":              true,
		"http://[fe80::1%25lo]":         true,
		"http://localhost.example":      true,
		"http://owl.localhost":          true,
		"http://127.0.0.1.example":      true,
		"http://owl.example/localhost":  true,
		"http://owl.example#@localhost": true,
	} {
		if _, err := (PlainHTTP{}).ParseURL(text); (err != nil) != refused {
			t.Errorf("%q: %v", text, err)
		}
		if _, err := (PlainHTTP{AllowPlainHTTP: true}).ParseURL(text); err != nil {
			t.Errorf("%q, when allowed: %v", text, err)
		}
	}
}
