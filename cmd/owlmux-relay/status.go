package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/relay"
)

type statusCommand struct {
	stateFlag
	JSON bool `help:"Print JSON."`
}

func (statusCommand) Help() string {
	return `It asks the running relay, and does not disturb its connection. It exits with 0 only if that is connected.

Examples:

  owlmux-relay status
  owlmux-relay status --json`
}

func (c statusCommand) Run() error {
	status, err := relay.ReadStatus(c.State)
	if err != nil {
		return err
	}
	if c.JSON {
		if err := json.NewEncoder(os.Stdout).Encode(status); err != nil {
			return err
		}
	} else if status.State == relay.Connected {
		fmt.Println(describe(status))
	}
	if status.State != relay.Connected {
		return errors.New(describe(status))
	}
	return nil
}

func describe(s relay.Status) string {
	since := fmt.Sprintf("since %s (%s), as process %d", s.Since.Local().Format(time.DateTime), time.Since(s.Since).Round(time.Second), s.PID)
	switch s.State {
	case relay.Connected:
		return fmt.Sprintf("Connected to %s %s.", s.Server, since)
	case relay.Disconnected:
		return fmt.Sprintf("not connected %s, and still trying: %s", since, problem.Printable(s.Reason))
	}
	return strings.ReplaceAll(string(s.State), "_", " ") + ": " + s.Reason
}
