package rig

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/api"
)

// Cluster is nodes named a, b, c… on one database, with no load balancer.
type Cluster struct {
	DB    *Postgres
	Nodes []*Server
	// Env is all that a node needs to join, besides a peer address.
	Env    []string
	Secret string

	t    testing.TB
	key  string
	args []string
}

// NewCluster starts the nodes, each with args.
func NewCluster(t testing.TB, nodes int, args ...string) *Cluster {
	c := &Cluster{t: t, DB: NewPostgres(t), key: rand.Text() + rand.Text(), Secret: rand.Text() + rand.Text(), args: args}
	c.Env = []string{"OWLMUX_DATABASE_URL=" + c.DB.URL, "OWLMUX_API_KEY=" + c.key, "OWLMUX_SECRET=" + c.Secret}
	for i := range nodes {
		c.AddNode(string(rune('a' + i)))
	}
	return c
}

// AddNode starts one more.
func (c *Cluster) AddNode(name string) *Server {
	s := &Server{
		t: c.t, Name: name, Data: TempDir(c.t), URL: "http://127.0.0.1:0", API: api.Client{Key: c.key},
		Peer: NewProxy(c.t, "tcp", ""), DB: NewProxy(c.t, "tcp", c.DB.Addr),
	}
	s.env = append(slices.Clone(c.Env), "OWLMUX_DATABASE_URL="+strings.Replace(c.DB.URL, c.DB.Addr, s.DB.Addr, 1))
	s.args = append([]string{"--node", name, "--peer-listen", "127.0.0.1:0", "--peer-advertise", s.Peer.Addr}, c.args...)
	s.Start()
	c.Nodes = append(c.Nodes, s)
	return s
}

// NewMachine brings a Machine online at owner. Its relay dials link, which can be led to another node.
func (c *Cluster) NewMachine(owner *Server, name string, tmux *Tmux) (m *Machine, link *Proxy) {
	c.t.Helper()
	m, link = owner.AddMachine(name, tmux), NewProxy(c.t, "tcp", owner.API.URL.Host)
	m.ServerURL = "http://" + link.Addr
	m.Connect()
	return m, link
}

// Node returns the latest node of that name as listed, or the zero value.
func (s *Server) Node(name string) (found ownership.Node) {
	nodes, _ := s.API.Nodes(context.Background())
	for _, node := range nodes {
		if node.Name == name {
			found = node
		}
	}
	return found
}
