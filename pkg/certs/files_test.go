package certs

import (
	"bytes"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestHalfWrittenFilesAreNeverShown(t *testing.T) {
	old, next := rig.NewCertificate(t, time.Hour, "old.example"), rig.NewCertificate(t, time.Hour, "next.example")
	synctest.Test(t, func(t *testing.T) {
		f := rig.Must(openFiles(old.ChainFile, old.KeyFile, nil, zerolog.Nop()))(t)
		go f.Keep(t.Context())
		shownAfter := func(chain []byte) string {
			rig.Check(t, os.WriteFile(old.ChainFile, chain, 0o600))
			time.Sleep(readEvery)
			synctest.Wait()
			return f.leaf().DNSNames[0]
		}
		rig.Check(t, os.WriteFile(old.KeyFile, next.Key, 0o600))
		rig.WantEqual(t, "with half of the chain", shownAfter(next.Chain[:bytes.LastIndex(next.Chain, []byte("-----BEGIN"))]), "old.example")
		shownAfter(next.Chain)
		rig.WantEqual(t, "with all of it", shownAfter(next.Chain), "next.example")

		rig.Check(t, os.Remove(old.KeyFile))
		shownAfter(next.Chain)
		rig.WantEqual(t, "without the key's file", shownAfter(next.Chain), "next.example")
	})
}

func TestHostIsOneThatTheCertificateNames(t *testing.T) {
	for want, hosts := range map[string][]string{
		"127.0.0.1":       {"owl.example.com", "127.0.0.1"},
		"owl.example.com": {"*.example.com", "owl.example.com", "192.0.2.1"},
		"192.0.2.1":       {"192.0.2.1"},
	} {
		c := rig.NewCertificate(t, time.Hour, hosts...)
		rig.WantEqual(t, "the host", Host(rig.Must(openFiles(c.ChainFile, c.KeyFile, nil, zerolog.Nop()))(t), net.IPv4(127, 0, 0, 1)), want)
	}
}
