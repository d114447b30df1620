// Package team tests who may do what, and how that is limited, taken back and recorded. It knows only the built binaries.
package team
