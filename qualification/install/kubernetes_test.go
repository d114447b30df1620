//go:build qualify

package install

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// startKubernetes runs an API server with no kubelet, and returns what a script needs for kubectl to reach it.
func startKubernetes(t *testing.T) (preamble string) {
	dir, etcd, address := rig.TempDir(t), "http://"+rig.FreeAddress(t), rig.FreeAddress(t)
	rig.Start(t, nil, tool(t, "etcd"), "--data-dir", dir+"/etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", "http://"+rig.FreeAddress(t))
	host, port, _ := net.SplitHostPort(address)
	own := rig.NewCertificate(t, time.Hour, host)
	write(t, "token,admin,admin,system:masters\n", dir, "tokens")
	server := rig.Start(t, nil, tool(t, "kube-apiserver"), "--etcd-servers", etcd, "--bind-address", host, "--secure-port", port,
		"--advertise-address", host, "--endpoint-reconciler-type", "none", "--tls-cert-file", own.ChainFile, "--tls-private-key-file", own.KeyFile,
		"--token-auth-file", dir+"/tokens", "--service-account-issuer", "https://"+address,
		"--service-account-key-file", own.ChainFile, "--service-account-signing-key-file", own.KeyFile)
	t.Cleanup(server.Kill)
	preamble = fmt.Sprintf(`kubectl() { command kubectl --kubeconfig /dev/null --cache-dir %s/cache --server https://%s --certificate-authority %s --token token --warnings-as-errors "$@"; }
`, dir, address, rig.AuthorityFile(t))
	rig.WaitListening(t, address)
	rig.Eventually(t, "Kubernetes is ready", func() bool {
		_, err := try(dir, preamble+"kubectl label namespace default pod-security.kubernetes.io/warn=restricted")
		return err == nil
	})
	return preamble
}

type probe struct{ HTTPGet struct{ Path string } }

func TestKubernetesAdmitsTheManifestsAndTheirNodesFormACluster(t *testing.T) {
	kubectl, dir := startKubernetes(t), rig.TempDir(t)
	run(t, dir, kubectl+rig.Manual(t, "deploy/README.md", "Kubernetes", "sh", "deploy/", rig.Root()+"/deploy/",
		"postgres://owlmux:password@db.example.com/owlmux?sslmode=verify-full", rig.NewPostgres(t).URL)[0])
	rig.WantEqual(t, "the strategy", run(t, dir, kubectl+"kubectl get deployment owlmux -o jsonpath={.spec.strategy.type}"), "Recreate")
	var container struct {
		Args                                        []string
		StartupProbe, LivenessProbe, ReadinessProbe probe
		Env                                         []struct {
			Name, Value string
			ValueFrom   struct{ FieldRef struct{ FieldPath string } }
		}
	}
	rig.Check(t, json.Unmarshal([]byte(run(t, dir, kubectl+"kubectl get deployment owlmux -o 'jsonpath={.spec.template.spec.containers[0]}'")), &container))

	// This does a kubelet's part. Each pod has an address of its own on loopback.
	startPod := func(name string) (node *rig.Process, env []string) {
		ip := rig.Host(rig.FreeAddress(t))
		fields := map[string]string{"status.podIP": ip, "metadata.name": name}
		expansions := []string{"127.0.0.1:8080", ip + ":8080", ":8080", ip + ":8080"}
		env = strings.Fields(read(t, dir, "owlmux.env"))
		for _, variable := range container.Env {
			value := fields[variable.ValueFrom.FieldRef.FieldPath] + strings.NewReplacer(expansions...).Replace(variable.Value)
			env, expansions = append(env, variable.Name+"="+value), append(expansions, "$("+variable.Name+")", value)
		}
		// Its home does not exist, as nothing can be written in a pod.
		node = rig.Start(t, env, "owlmux-server", container.Args...)
		for _, p := range []probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
			response, err := http.Get("http://" + node.Listening() + p.HTTPGet.Path)
			rig.Check(t, err)
			rig.Check(t, response.Body.Close())
			rig.WantEqual(t, p.HTTPGet.Path, response.StatusCode == http.StatusOK && !strings.Contains(response.Header.Get("Content-Type"), "html"), true)
		}
		return node, env
	}
	first, _ := startPod("owlmux-a")
	_, env := startPod("owlmux-b")
	nodes := func() string { return rig.Run(t, env, "", "owlmux-server", "nodes", "list").Succeeds() }
	rig.WantEqual(t, "the nodes that serve", strings.Count(nodes(), "serving"), 2)
	wantText(t, first.Output(), `"peer_listen":"`+rig.Host(first.Listening())+`:8443"`)
	first.Signal(syscall.SIGTERM)
	first.Succeeds()
	rig.WantEqual(t, "the nodes that serve after a stop", strings.Count(nodes(), "serving"), 1)
}
