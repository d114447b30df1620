// Package faults runs the cluster of deploy/cluster under seeded faults while
// writers type into real panes, and hands what it saw to package history to judge.
// It knows the product through its command line, API, schema and sockets.
//
//	relays, writers ─▶ HAProxy ─▶ link ─▶ node ─▶ link ─▶ PostgreSQL
//	                  other nodes ─▶ link ─┘
//
// OWLMUX_FAULT_SEED repeats a run's schedule, though not the timing of what it
// hits. A failed run leaves its history and every log in a directory that it names.
package faults
